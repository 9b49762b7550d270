"""What all candidates share, fitted once on one set of training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from nearkin.arrays import Ints
from nearkin.metric.encoder import Encoder, with_indicators
from nearkin.metric.hamming import Codebook
from nearkin.metric.imputer import Imputer
from nearkin.metric.learned import LearnedMetric
from nearkin.metric.scaler import Scaler
from nearkin.model.gaps.factor_model import fit_imputer
from nearkin.model.gaps.sketch import with_sketch
from nearkin.model.predictor import Predictor
from nearkin.training.blend import Blend, FoldModel
from nearkin.training.boosting.booster import FoldBooster
from nearkin.training.candidates import Choice, MetricCandidate
from nearkin.training.config import TrainingConfig
from nearkin.training.learned_metric import MetricFitter, with_blend
from nearkin.training.progress import Progress, no_progress
from nearkin.training.rows import Rows
from nearkin.training.scaler import fit_scaler
from nearkin.training.telling_gaps import find_telling_gaps, rows_with_indicators


@dataclass(frozen=True)
class FoldPreprocessor:
    """It keeps no rows, so its methods are given them."""

    telling_gaps: Ints
    imputer: Imputer
    scaler: Scaler
    learned: LearnedMetric | None = None

    @classmethod
    def fit(
        cls,
        rows: Rows,
        config: TrainingConfig,
        metrics: Sequence[MetricCandidate],
        blend: Blend,
        progress: Progress = no_progress,
    ) -> "FoldPreprocessor":
        """For the saved model, with the blend that the folds chose."""
        plain, fitter = _fit_parts(rows, config, metrics)
        return plain.with_learned(rows, fitter.final(blend, progress)) if fitter else plain

    def with_learned(self, rows: Rows, learned: LearnedMetric) -> Self:
        imputer = with_sketch(
            self.imputer,
            with_indicators(rows.values, self.telling_gaps),
            rows.outcomes,
            classes=rows.classes,
            scaler=self.scaler,
            learned=learned,
        )
        return replace(self, imputer=imputer, learned=learned)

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

    def predictor(self, rows: Rows, held: Ints, choice: Choice) -> Predictor:
        encoder = self.encoder(rows, choice.metric, for_sets=True)
        return Predictor(encoder, rows.values, rows.outcomes, rows.classes, choice.rule, held)


class FoldDraft(NamedTuple):
    """A fold's preprocessor, until all folds together have chosen the blend."""

    unblended: FoldPreprocessor
    fold_model: FoldModel | None

    @classmethod
    def fit(
        cls, rows: Rows, held: Rows, config: TrainingConfig, metrics: Sequence[MetricCandidate]
    ) -> Self:
        plain, fitter = _fit_parts(rows, config, metrics)
        if fitter is None:
            return cls(plain, None)
        fold_model = fitter.fold_model(rows_with_indicators(held, plain.telling_gaps))
        return cls(replace(plain, learned=fitter.unblended), fold_model)

    @property
    def booster(self) -> FoldBooster | None:
        return self.fold_model.booster if self.fold_model else None

    def finish(self, rows: Rows, blend: Blend, *, for_gaps: bool) -> FoldPreprocessor:
        unblended, fold_model = self
        if fold_model is None or unblended.learned is None:
            return unblended
        learned = with_blend(
            unblended.learned, fold_model.trees(blend.stages), blend, fold_model.base
        )
        if not for_gaps:
            return replace(unblended, learned=learned)
        return unblended.with_learned(rows, learned)


def _fit_parts(
    rows: Rows, config: TrainingConfig, metrics: Sequence[MetricCandidate]
) -> tuple[FoldPreprocessor, MetricFitter | None]:
    telling_gaps = find_telling_gaps(rows)
    rows = rows_with_indicators(rows, telling_gaps)
    scaler, fill = fit_scaler(rows, scale=config.scale, pca=config.pca)
    imputer = fit_imputer(rows.values, rows.levels, fill)
    plain = FoldPreprocessor(telling_gaps, imputer, scaler)
    for_distance = any(metric.distance == "learned" for metric in metrics)
    if not (for_distance or config.conformal):
        return plain, None
    return plain, MetricFitter(rows, imputer, scaler, for_distance=for_distance, seed=config.seed)
