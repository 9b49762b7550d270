"""What all candidates share, fitted once on one set of training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from nearkin.arrays import Ints
from nearkin.metric.encoder import Encoder, with_indicators
from nearkin.metric.hamming import Codebook
from nearkin.metric.imputer import Imputer
from nearkin.metric.learned import LearnedMetric
from nearkin.metric.scaler import Scaler
from nearkin.model.gaps.factor_model import fit_imputer
from nearkin.model.gaps.sketch import with_sketch
from nearkin.model.predictor import Predictor
from nearkin.training.candidates import Choice, MetricCandidate
from nearkin.training.config import TrainingConfig
from nearkin.training.learned_metric import fit_learned_metric
from nearkin.training.rows import Rows
from nearkin.training.scaler import fit_scaler
from nearkin.training.telling_gaps import find_telling_gaps, rows_with_indicators


@dataclass(frozen=True)
class FoldPreprocessor:
    """Its methods take the rows that it was fitted on, which it does not keep."""

    telling_gaps: Ints
    imputer: Imputer
    scaler: Scaler
    learned: LearnedMetric | None

    @classmethod
    def fit(cls, rows: Rows, config: TrainingConfig, metrics: Sequence[MetricCandidate]) -> Self:
        telling_gaps = find_telling_gaps(rows)
        rows = rows_with_indicators(rows, telling_gaps)
        scaler, fill = fit_scaler(rows, scale=config.scale, pca=config.pca)
        imputer = fit_imputer(rows.values, rows.levels, fill)
        learned = None
        for_distance = any(metric.distance == "learned" for metric in metrics)
        if for_distance or config.conformal:
            learned = fit_learned_metric(
                rows, imputer, scaler, weigh_features=for_distance, seed=config.seed
            )
            imputer = with_sketch(
                imputer,
                rows.values,
                rows.outcomes,
                classes=rows.classes,
                scaler=scaler,
                learned=learned,
            )
        return cls(telling_gaps, imputer, scaler, learned)

    def encoder(self, rows: Rows, metric: MetricCandidate, *, for_sets: bool) -> Encoder:
        """`for_sets` keeps the auxiliary model even where the distance has no use for it."""
        codebook = None
        if metric.distance == "hamming":
            scaled = self.scaler.transform(with_indicators(rows.values, self.telling_gaps))
            codebook = Codebook.of(scaled[:, : self.scaler.numeric_axes])
        needs_learned = metric.distance == "learned" or (for_sets and rows.classes > 0)
        return Encoder(
            telling_gaps=self.telling_gaps,
            imputer=self.imputer,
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
