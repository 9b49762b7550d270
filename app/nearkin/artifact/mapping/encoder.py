"""The fitted distance and its parts."""

from nearkin.artifact import stored
from nearkin.artifact.mapping.arrays import load_array, store_array
from nearkin.artifact.mapping.auxiliary_model import load_auxiliary_model, store_auxiliary_model
from nearkin.metric.encoder import Encoder
from nearkin.metric.hamming import Codebook
from nearkin.metric.imputer import Imputer
from nearkin.metric.learned import LearnedMetric
from nearkin.metric.quantile_transform import QuantileTransform
from nearkin.metric.scaler import Scaler


def store_encoder(encoder: Encoder) -> stored.Encoder:
    return stored.Encoder(
        telling_gaps=store_array(encoder.telling_gaps),
        imputer=_store_imputer(encoder.imputer),
        scaler=_store_scaler(encoder.scaler),
        distance=encoder.distance,
        strength=encoder.strength,
        learned=_store_learned(encoder.learned) if encoder.learned else None,
        codebook=_store_codebook(encoder.codebook) if encoder.codebook else None,
        plain_training_fill=encoder.plain_training_fill,
    )


def load_encoder(encoder: stored.Encoder) -> Encoder:
    return Encoder(
        telling_gaps=load_array(encoder.telling_gaps),
        imputer=_load_imputer(encoder.imputer),
        scaler=_load_scaler(encoder.scaler),
        distance=encoder.distance,
        strength=encoder.strength,
        learned=_load_learned(encoder.learned) if encoder.learned else None,
        codebook=_load_codebook(encoder.codebook) if encoder.codebook else None,
        plain_training_fill=encoder.plain_training_fill,
    )


def _store_codebook(codebook: Codebook) -> stored.Codebook:
    return stored.Codebook(values=store_array(codebook.values), starts=store_array(codebook.starts))


def _load_codebook(codebook: stored.Codebook) -> Codebook:
    return Codebook(values=load_array(codebook.values), starts=load_array(codebook.starts))


def _store_scaler(scaler: Scaler) -> stored.Scaler:
    return stored.Scaler(
        numeric=store_array(scaler.numeric),
        categorical=store_array(scaler.categorical),
        centre=store_array(scaler.centre),
        factor=store_array(scaler.factor),
        components=store_array(scaler.components),
        mismatch=store_array(scaler.mismatch),
    )


def _load_scaler(scaler: stored.Scaler) -> Scaler:
    return Scaler(
        numeric=load_array(scaler.numeric),
        categorical=load_array(scaler.categorical),
        centre=load_array(scaler.centre),
        factor=load_array(scaler.factor),
        components=load_array(scaler.components),
        mismatch=load_array(scaler.mismatch),
    )


def _store_learned(learned: LearnedMetric) -> stored.LearnedMetric:
    transform = learned.quantile_transform
    return stored.LearnedMetric(
        quantile_transform=stored.QuantileTransform(
            slope=store_array(transform.slope),
            offset=store_array(transform.offset),
            segments=store_array(transform.segments),
        ),
        feature_weights=store_array(learned.feature_weights),
        auxiliary_model=store_auxiliary_model(learned.auxiliary_model),
        projection=store_array(learned.projection),
    )


def _load_learned(learned: stored.LearnedMetric) -> LearnedMetric:
    transform = learned.quantile_transform
    return LearnedMetric(
        quantile_transform=QuantileTransform(
            slope=load_array(transform.slope),
            offset=load_array(transform.offset),
            segments=load_array(transform.segments),
        ),
        feature_weights=load_array(learned.feature_weights),
        auxiliary_model=load_auxiliary_model(learned.auxiliary_model),
        projection=load_array(learned.projection),
    )


def _store_imputer(imputer: Imputer) -> stored.Imputer:
    return stored.Imputer(
        fill=store_array(imputer.fill),
        starts=store_array(imputer.starts),
        columns=store_array(imputer.columns),
        loadings=store_array(imputer.loadings),
        slopes=store_array(imputer.slopes),
        directions=store_array(imputer.directions),
        curvature=store_array(imputer.curvature),
        bias=store_array(imputer.bias),
        total_variance=imputer.total_variance,
    )


def _load_imputer(imputer: stored.Imputer) -> Imputer:
    return Imputer(
        fill=load_array(imputer.fill),
        starts=load_array(imputer.starts),
        columns=load_array(imputer.columns),
        loadings=load_array(imputer.loadings),
        slopes=load_array(imputer.slopes),
        directions=load_array(imputer.directions),
        curvature=load_array(imputer.curvature),
        bias=load_array(imputer.bias),
        total_variance=imputer.total_variance,
    )
