"""Drift as Prometheus gauges, which are worked out at each scrape."""

from collections.abc import Iterable, Iterator

from prometheus_client.core import GaugeMetricFamily

from nearkin.evaluation.drift import Drift

_OF_MODELS = {
    "drift_rows": "Recent records that drift is measured on.",
    "prediction_drifted": "1 if the predictions have drifted.",
    "prediction_drift_score": "Cohen's h of the predictions.",
}
_OF_FEATURES = {
    "feature_drifted": "1 if the feature or its share of gaps has drifted.",
    "feature_drift_score": "Cohen's h of the feature.",
    "feature_gap_ratio": "The share of recent records that lack the feature.",
}


def drift_gauges(drifts: Iterable[Drift]) -> Iterator[GaugeMetricFamily]:
    of_models = _gauges(_OF_MODELS, "model")
    of_features = _gauges(_OF_FEATURES, "model", "feature")
    for drift in drifts:
        values = drift.rows, drift.prediction.drifted, drift.prediction.score
        for gauge, value in zip(of_models, values, strict=True):
            gauge.add_metric([drift.model], value)
        for each in drift.features:
            for gauge, value in zip(
                of_features, (each.drifted, each.score, each.gaps), strict=True
            ):
                gauge.add_metric([drift.model, each.feature], value)
    yield from of_models
    yield from of_features


def _gauges(descriptions: dict[str, str], *labels: str) -> list[GaugeMetricFamily]:
    return [
        GaugeMetricFamily(f"nearkin_{name}", description, labels=labels)
        for name, description in descriptions.items()
    ]
