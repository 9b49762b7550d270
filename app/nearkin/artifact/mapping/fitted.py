"""The whole model."""

import msgspec

from nearkin.artifact import stored
from nearkin.artifact.mapping.arrays import load_array, store_array
from nearkin.artifact.mapping.calibration import load_calibration, store_calibration
from nearkin.artifact.mapping.dataset import (
    load_dataset,
    store_dataset,
    store_provenance,
)
from nearkin.artifact.mapping.encoder import load_encoder, store_encoder
from nearkin.evaluation.bins import PredictionCounts
from nearkin.evaluation.validation import ClassificationValidation, RegressionValidation, Validation
from nearkin.model.fitted import Fitted, TrainingSettings
from nearkin.model.voting import VotingRule
from nearkin.schema.ranges import Ranges


def to_stored(fitted: Fitted) -> stored.File:
    model = stored.Model(
        dataset=store_dataset(fitted.dataset),
        encoder=store_encoder(fitted.encoder),
        k=fitted.rule.k,
        weighting=fitted.rule.weighting,
        reliance=fitted.rule.reliance,
        seen_ranges=store_array(fitted.ranges.seen),
        usual_ranges=store_array(fitted.ranges.usual),
        plausible_ranges=store_array(fitted.ranges.plausible),
        calibration=store_calibration(fitted.calibration),
        outlier_threshold=fitted.outlier_threshold,
        importance=store_array(fitted.importance),
        predicted=stored.Predicted(*fitted.predicted),
        settings=msgspec.to_builtins(fitted.settings),
        validation=msgspec.to_builtins(fitted.validation),
    )
    return stored.File(provenance=store_provenance(fitted.dataset), model=model)


def from_stored(file: stored.File) -> Fitted:
    model = file.model
    validation: Validation
    if model.dataset.labels:
        validation = msgspec.convert(model.validation, ClassificationValidation)
    else:
        validation = msgspec.convert(model.validation, RegressionValidation)
    return Fitted(
        dataset=load_dataset(model.dataset, file.provenance),
        encoder=load_encoder(model.encoder),
        rule=VotingRule(model.k, model.weighting, model.reliance),
        ranges=Ranges(
            seen=load_array(model.seen_ranges),
            usual=load_array(model.usual_ranges),
            plausible=load_array(model.plausible_ranges),
        ),
        calibration=load_calibration(model.calibration),
        outlier_threshold=model.outlier_threshold,
        importance=load_array(model.importance),
        predicted=PredictionCounts(model.predicted.counts, model.predicted.edges),
        settings=msgspec.convert(model.settings, TrainingSettings),
        validation=validation,
    )
