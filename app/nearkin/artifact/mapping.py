"""Between the types in memory and those of the file, field by field.

Renaming a field in memory changes a line here, and no file.
"""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from nearkin.artifact import stored
from nearkin.evaluation.validation import ClassificationValidation, RegressionValidation, Validation
from nearkin.metric.auxiliary_model import AuxiliaryModel
from nearkin.metric.encoder import Encoder
from nearkin.metric.hamming import Codebook
from nearkin.metric.imputer import Imputer
from nearkin.metric.learned import LearnedMetric
from nearkin.metric.quantile_transform import QuantileTransform
from nearkin.metric.scaler import Scaler
from nearkin.model.conformal import Calibration, GapCalibration
from nearkin.model.fitted import Fitted, TrainingSettings
from nearkin.schema.categorical import Categorical
from nearkin.schema.dataset import Dataset, Provenance
from nearkin.schema.feature import Feature, Target
from nearkin.schema.kind import Kind
from nearkin.schema.numeric import Numeric
from nearkin.schema.ranges import Ranges
from nearkin.schema.records import Schema


def to_stored(fitted: Fitted) -> stored.File:
    model = stored.Model(
        dataset=_store_dataset(fitted.dataset),
        encoder=_store_encoder(fitted.encoder),
        k=fitted.k,
        weighting=fitted.weighting,
        seen_ranges=_store_array(fitted.ranges.seen),
        usual_ranges=_store_array(fitted.ranges.usual),
        plausible_ranges=_store_array(fitted.ranges.plausible),
        calibration=_store_calibration(fitted.calibration),
        outlier_threshold=fitted.outlier_threshold,
        importance=_store_array(fitted.importance),
        settings=msgspec.to_builtins(fitted.settings),
        validation=msgspec.to_builtins(fitted.validation),
    )
    return stored.File(provenance=_store_provenance(fitted.dataset.provenance), model=model)


def from_stored(file: stored.File) -> Fitted:
    model = file.model
    validation: Validation
    if model.dataset.labels:
        validation = msgspec.convert(model.validation, ClassificationValidation)
    else:
        validation = msgspec.convert(model.validation, RegressionValidation)
    return Fitted(
        dataset=_load_dataset(model.dataset, _load_provenance(file.provenance)),
        encoder=_load_encoder(model.encoder),
        k=model.k,
        weighting=model.weighting,
        ranges=Ranges(
            seen=_load_array(model.seen_ranges),
            usual=_load_array(model.usual_ranges),
            plausible=_load_array(model.plausible_ranges),
        ),
        calibration=_load_calibration(model.calibration),
        outlier_threshold=model.outlier_threshold,
        importance=_load_array(model.importance),
        settings=msgspec.convert(model.settings, TrainingSettings),
        validation=validation,
    )


def _store_array(array: NDArray[Any]) -> stored.Array:
    if array.dtype.kind == "i":
        return stored.Array("<i8", list(array.shape), array.astype("<i8", copy=False).tobytes())
    return stored.Array("<f8", list(array.shape), array.astype("<f8", copy=False).tobytes())


def _load_array(array: stored.Array) -> NDArray[Any]:
    native = np.int64 if array.dtype == "<i8" else np.float64
    return np.frombuffer(array.data, array.dtype).astype(native).reshape(array.shape)


def _store_kind(kind: Kind) -> stored.Numeric | stored.Categorical:
    if isinstance(kind, Categorical):
        return stored.Categorical(kind.categories)
    return stored.Numeric(kind.declared_range)


def _load_kind(kind: stored.Numeric | stored.Categorical) -> Kind:
    if isinstance(kind, stored.Categorical):
        return Categorical(kind.categories)
    return Numeric(kind.declared_range)


def _store_dataset(dataset: Dataset) -> stored.Dataset:
    features = [
        stored.Feature(name=each.name, kind=_store_kind(each.kind), description=each.description)
        for each in dataset.features
    ]
    return stored.Dataset(
        features=features,
        missing_tokens=dataset.schema.missing_tokens,
        target=dataset.target.name,
        labels=dataset.target.labels,
        values=_store_array(dataset.values),
        outcomes=_store_array(dataset.outcomes),
        ids=dataset.ids,
        row_numbers=dataset.row_numbers,
    )


def _load_dataset(dataset: stored.Dataset, provenance: Provenance) -> Dataset:
    features = [
        Feature(each.name, _load_kind(each.kind), each.description) for each in dataset.features
    ]
    return Dataset(
        schema=Schema(tuple(features), dataset.missing_tokens),
        values=_load_array(dataset.values),
        target=Target(dataset.target, dataset.labels),
        outcomes=_load_array(dataset.outcomes),
        ids=dataset.ids,
        row_numbers=dataset.row_numbers,
        provenance=provenance,
    )


def _store_provenance(provenance: Provenance) -> stored.Provenance:
    return stored.Provenance(
        source=provenance.source,
        credit=provenance.credit,
        public=provenance.public,
        trained=provenance.trained,
        left_out=provenance.left_out,
        grouped_by=provenance.grouped_by,
        notes=provenance.notes,
    )


def _load_provenance(provenance: stored.Provenance) -> Provenance:
    return Provenance(
        source=provenance.source,
        credit=provenance.credit,
        public=provenance.public,
        trained=provenance.trained,
        left_out=provenance.left_out,
        grouped_by=provenance.grouped_by,
        notes=provenance.notes,
    )


def _store_encoder(encoder: Encoder) -> stored.Encoder:
    return stored.Encoder(
        telling_gaps=_store_array(encoder.telling_gaps),
        imputer=_store_imputer(encoder.imputer),
        scaler=_store_scaler(encoder.scaler),
        distance=encoder.distance,
        strength=encoder.strength,
        learned=_store_learned(encoder.learned) if encoder.learned else None,
        codebook=_store_codebook(encoder.codebook) if encoder.codebook else None,
        plain_training_fill=encoder.plain_training_fill,
    )


def _load_encoder(encoder: stored.Encoder) -> Encoder:
    return Encoder(
        telling_gaps=_load_array(encoder.telling_gaps),
        imputer=_load_imputer(encoder.imputer),
        scaler=_load_scaler(encoder.scaler),
        distance=encoder.distance,
        strength=encoder.strength,
        learned=_load_learned(encoder.learned) if encoder.learned else None,
        codebook=_load_codebook(encoder.codebook) if encoder.codebook else None,
        plain_training_fill=encoder.plain_training_fill,
    )


def _store_codebook(codebook: Codebook) -> stored.Codebook:
    return stored.Codebook(
        values=_store_array(codebook.values), starts=_store_array(codebook.starts)
    )


def _load_codebook(codebook: stored.Codebook) -> Codebook:
    return Codebook(values=_load_array(codebook.values), starts=_load_array(codebook.starts))


def _store_scaler(scaler: Scaler) -> stored.Scaler:
    return stored.Scaler(
        numeric=_store_array(scaler.numeric),
        categorical=_store_array(scaler.categorical),
        centre=_store_array(scaler.centre),
        factor=_store_array(scaler.factor),
        components=_store_array(scaler.components),
        mismatch=_store_array(scaler.mismatch),
    )


def _load_scaler(scaler: stored.Scaler) -> Scaler:
    return Scaler(
        numeric=_load_array(scaler.numeric),
        categorical=_load_array(scaler.categorical),
        centre=_load_array(scaler.centre),
        factor=_load_array(scaler.factor),
        components=_load_array(scaler.components),
        mismatch=_load_array(scaler.mismatch),
    )


def _store_learned(learned: LearnedMetric) -> stored.LearnedMetric:
    transform = learned.quantile_transform
    auxiliary = learned.auxiliary_model
    return stored.LearnedMetric(
        quantile_transform=stored.QuantileTransform(
            slope=_store_array(transform.slope),
            offset=_store_array(transform.offset),
            segments=_store_array(transform.segments),
        ),
        feature_weights=_store_array(learned.feature_weights),
        auxiliary_model=stored.AuxiliaryModel(
            landmarks=_store_array(auxiliary.landmarks),
            kernel_weights=_store_array(auxiliary.kernel_weights),
            numeric_coefficients=_store_array(auxiliary.numeric_coefficients),
            landmark_coefficients=_store_array(auxiliary.landmark_coefficients),
            category_coefficients=_store_array(auxiliary.category_coefficients),
            category_starts=_store_array(auxiliary.category_starts),
            intercepts=_store_array(auxiliary.intercepts),
        ),
        projection=_store_array(learned.projection),
    )


def _load_learned(learned: stored.LearnedMetric) -> LearnedMetric:
    transform = learned.quantile_transform
    auxiliary = learned.auxiliary_model
    return LearnedMetric(
        quantile_transform=QuantileTransform(
            slope=_load_array(transform.slope),
            offset=_load_array(transform.offset),
            segments=_load_array(transform.segments),
        ),
        feature_weights=_load_array(learned.feature_weights),
        auxiliary_model=AuxiliaryModel(
            landmarks=_load_array(auxiliary.landmarks),
            kernel_weights=_load_array(auxiliary.kernel_weights),
            numeric_coefficients=_load_array(auxiliary.numeric_coefficients),
            landmark_coefficients=_load_array(auxiliary.landmark_coefficients),
            category_coefficients=_load_array(auxiliary.category_coefficients),
            category_starts=_load_array(auxiliary.category_starts),
            intercepts=_load_array(auxiliary.intercepts),
        ),
        projection=_load_array(learned.projection),
    )


def _store_calibration(calibration: Calibration) -> stored.Calibration:
    return stored.Calibration(
        coverage=calibration.coverage,
        scores=list(map(_store_array, calibration.scores)),
        gaps=_store_gaps(calibration.gaps) if calibration.gaps else None,
        typical_error=calibration.typical_error,
        lowest_outcome=calibration.lowest_outcome,
    )


def _load_calibration(calibration: stored.Calibration) -> Calibration:
    return Calibration(
        coverage=calibration.coverage,
        scores=list(map(_load_array, calibration.scores)),
        gaps=_load_gaps(calibration.gaps) if calibration.gaps else None,
        typical_error=calibration.typical_error,
        lowest_outcome=calibration.lowest_outcome,
    )


def _store_gaps(gaps: GapCalibration) -> stored.GapCalibration:
    return stored.GapCalibration(
        edges=_store_array(gaps.edges),
        features=_store_array(gaps.features),
        scores=list(map(_store_array, gaps.scores)),
    )


def _load_gaps(gaps: stored.GapCalibration) -> GapCalibration:
    return GapCalibration(
        edges=_load_array(gaps.edges),
        features=_load_array(gaps.features),
        scores=list(map(_load_array, gaps.scores)),
    )


def _store_imputer(imputer: Imputer) -> stored.Imputer:
    return stored.Imputer(
        fill=_store_array(imputer.fill),
        starts=_store_array(imputer.starts),
        columns=_store_array(imputer.columns),
        loadings=_store_array(imputer.loadings),
        slopes=_store_array(imputer.slopes),
        directions=_store_array(imputer.directions),
        curvature=_store_array(imputer.curvature),
        total_variance=imputer.total_variance,
    )


def _load_imputer(imputer: stored.Imputer) -> Imputer:
    return Imputer(
        fill=_load_array(imputer.fill),
        starts=_load_array(imputer.starts),
        columns=_load_array(imputer.columns),
        loadings=_load_array(imputer.loadings),
        slopes=_load_array(imputer.slopes),
        directions=_load_array(imputer.directions),
        curvature=_load_array(imputer.curvature),
        total_variance=imputer.total_variance,
    )
