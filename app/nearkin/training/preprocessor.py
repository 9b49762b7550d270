"""What all candidates share, fitted once on one set of training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from nearkin.metric.encoder import Encoder
from nearkin.metric.hamming import Codebook
from nearkin.metric.learned import LearnedMetric
from nearkin.metric.scaler import Scaler
from nearkin.model.predictor import Predictor
from nearkin.training.candidates import Choice, MetricCandidate
from nearkin.training.config import TrainingConfig
from nearkin.training.learned_metric import fit_learned_metric
from nearkin.training.rows import Rows
from nearkin.training.scaler import fit_scaler


@dataclass(frozen=True)
class FoldPreprocessor:
    """Its methods take the rows that it was fitted on, which it does not keep."""

    scaler: Scaler
    learned: LearnedMetric | None

    @classmethod
    def fit(cls, rows: Rows, config: TrainingConfig, metrics: Sequence[MetricCandidate]) -> Self:
        scaler = fit_scaler(rows, scale=config.scale, pca=config.pca)
        for_distance = any(metric.distance == "learned" for metric in metrics)
        for_sets = config.conformal and rows.classes > 0
        if not (for_distance or for_sets):
            return cls(scaler, None)
        learned = fit_learned_metric(rows, scaler, weigh_features=for_distance, seed=config.seed)
        return cls(scaler, learned)

    def encoder(self, rows: Rows, metric: MetricCandidate, *, for_sets: bool) -> Encoder:
        """`for_sets` keeps the auxiliary model even where the distance has no use for it."""
        codebook = None
        if metric.distance == "hamming":
            scaled = self.scaler.transform(rows.values)
            codebook = Codebook.of(scaled[:, : self.scaler.numeric_axes])
        needs_learned = metric.distance == "learned" or (for_sets and rows.classes > 0)
        return Encoder(
            scaler=self.scaler,
            distance=metric.distance,
            strength=metric.strength,
            learned=self.learned if needs_learned else None,
            codebook=codebook,
        )

    def predictor(self, rows: Rows, choice: Choice) -> Predictor:
        return Predictor(
            self.encoder(rows, choice.metric, for_sets=True),
            rows.values,
            rows.outcomes,
            classes=rows.classes,
            k=choice.k,
            weighting=choice.weighting,
        )
