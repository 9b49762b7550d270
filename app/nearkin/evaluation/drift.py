"""Whether new records are distributed as the training records were.

Each column is cut in several ways: gap or not, below an edge or not, one category or not. A cut's
share p is compared on the scale 2 asin(sqrt p), where its variance is 1 / rows whatever p is. The
difference is Cohen's h (1988). A column has drifted if some cut's h is both large enough to
matter and beyond chance, with Bonferroni's allowance for all columns and cuts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.evaluation.bins import GAP, Bins, PredictionCounts
from nearkin.groups import from_zero, if_repeated

FEWEST_ROWS = 30  # The scores of fewer would tell nothing, except about those very records.

_LEAST_EFFECT = 0.2  # A normal variable that moves by half its standard deviation gives 0.4.
_FALSE_ALARM = 0.002
_MOST_ROWS = 20_000
_MOST_CELLS = 4_000_000

Change = Literal["higher", "lower", "more gaps", "fewer gaps", "other shares"]


@dataclass(frozen=True, kw_only=True)
class PredictionDrift:
    """`score` is Cohen's h: 0 for no change, 0.2 for a small one, and at most pi."""

    drifted: bool
    score: float
    change: Change | None  # Null unless it has drifted.


@dataclass(frozen=True, kw_only=True)
class FeatureDrift:
    """As for the predictions, and with the share of gaps now and in training."""

    feature: str
    drifted: bool
    score: float
    change: Change | None
    gaps: float
    training_gaps: float


@dataclass(frozen=True, kw_only=True)
class Drift:
    """New records against the training records. The features that moved most come first."""

    model: str
    version: str
    rows: int
    drifted: bool
    features: list[FeatureDrift]
    prediction: PredictionDrift


class _Cuts(NamedTuple):
    """By cut: the rows on one side of it, out of how many."""

    inside: Floats
    total: Floats

    @property
    def shares(self) -> Floats:
        return self.inside / np.maximum(self.total, 1)


class _Column(NamedTuple):
    """What training showed of one column."""

    cuts: _Cuts
    has_order: bool
    has_gaps: bool  # Whether its first cut is that of the gaps.
    design_effects: Floats | float  # How many rows are worth one independent row (Kish).


class DriftReference:
    """The training records in bins. Rows with one number in `groups` are of one subject."""

    def __init__(
        self,
        values: Floats,
        levels: Ints,
        groups: Ints | None,
        classes: int,
        predicted: PredictionCounts,
    ) -> None:
        values, groups = _sample(values, groups)
        self.bins = Bins.of(values, levels, classes, predicted)
        self._features = [self._feature(values, groups, at) for at in range(len(levels))]
        width = self.bins.size - 1 - self.bins.starts[-1]
        counts = np.array(predicted.counts or [0] * width)
        # Held-out predictions are not kept by row, so a subject's are taken to be all alike.
        rows_per_group = 1.0 if groups is None else len(groups) / (groups.max() + 1)
        self._prediction = _Column(_cut(counts, not classes), not classes, False, rows_per_group)

    def compare(self, counts: Ints, names: Sequence[str], model: str, version: str) -> Drift:
        """`counts` are of the new records, in `bins`."""
        rows = int(counts[-1])
        *of_features, of_predictions = np.split(counts[:-1] * (rows >= FEWEST_ROWS), self._ends)
        false_alarm = _FALSE_ALARM / (len(names) + 1)
        features = []
        for name, column, binned in zip(names, self._features, of_features, strict=True):
            cuts = _cut_with_gaps(binned, column.has_order)
            features.append(
                FeatureDrift(
                    feature=name,
                    **vars(_judge(column, cuts, false_alarm)),
                    gaps=float(cuts.shares[GAP]),
                    training_gaps=float(column.cuts.shares[GAP]),
                )
            )
        features.sort(key=lambda each: (each.drifted, each.score), reverse=True)
        predicted = _cut(of_predictions, self._prediction.has_order)
        prediction = _judge(self._prediction, predicted, false_alarm)
        return Drift(
            model=model,
            version=version,
            rows=rows,
            drifted=prediction.drifted or features[0].drifted,
            features=features,
            prediction=prediction,
        )

    @property
    def _ends(self) -> Ints:
        return self.bins.starts[1:]

    def _feature(self, values: Floats, groups: Ints | None, at: int) -> _Column:
        has_order = not self.bins.levels[at]
        width = int(self.bins.starts[at + 1] - self.bins.starts[at])
        places = self.bins.of_feature(values, at)
        cuts = _cut_with_gaps(np.bincount(places, minlength=width), has_order)
        if groups is None:
            return _Column(cuts, has_order, True, 1.0)
        table = np.bincount(groups * width + places, minlength=(groups.max() + 1) * width)
        by_group = _cut_with_gaps(table.reshape(-1, width), has_order)
        between_groups = ((by_group.inside - cuts.shares * by_group.total) ** 2).sum(axis=0)
        between_rows = cuts.inside * (1 - cuts.shares)
        # A cut with no row on one side takes the column's worst.
        ratios = np.where(between_rows > 0, between_groups / np.maximum(between_rows, 1e-9), 0)
        effects = np.where(between_rows > 0, ratios, ratios.max())
        # A cut in a tail rests on a few subjects, whose rows may be few by chance.
        of_column = between_groups[1:].sum() / max(between_rows[1:].sum(), 1e-9)
        effects[1:] = np.maximum(effects[1:], of_column)
        return _Column(cuts, has_order, True, np.maximum(effects, 1))


def _sample(values: Floats, groups: Ints | None) -> tuple[Floats, Ints | None]:
    """Whole subjects, numbered from 0."""
    share = min(_MOST_ROWS / len(values), _MOST_CELLS / values.size)
    subjects = np.arange(len(values)) if groups is None else from_zero(groups)
    count = subjects.max() + 1
    if share < 1:
        is_kept = np.random.default_rng(0).permutation(count)[subjects] < share * count
        values, subjects = values[is_kept], from_zero(subjects[is_kept])
    return values, if_repeated(subjects)


def _cut(counts: Ints, has_order: bool) -> _Cuts:
    """The bins are along the last axis."""
    inside = counts.cumsum(axis=-1) if has_order else counts
    total = np.broadcast_to(counts.sum(axis=-1, keepdims=True), inside.shape)
    return _Cuts(inside.astype(np.float64), total.astype(np.float64))


def _cut_with_gaps(counts: Ints, has_order: bool) -> _Cuts:
    """The other cuts are among the measured values."""
    measured = _cut(counts[..., 1:], has_order)
    inside = np.concatenate([counts[..., :1], measured.inside], axis=-1, dtype=float)
    total = np.concatenate([counts.sum(axis=-1, keepdims=True), measured.total], axis=-1)
    return _Cuts(inside, total)


def _judge(column: _Column, new: _Cuts, false_alarm: float) -> PredictionDrift:
    old = column.cuts
    is_comparable = (old.total > 0) & (new.total >= FEWEST_ROWS)
    effects = (_angle(new.shares) - _angle(old.shares)) * is_comparable
    variance = column.design_effects * (1 / (old.total + 0.5) + 1 / (new.total + 0.5))
    steadied = _steadied(new, column.design_effects) - _steadied(old, column.design_effects)
    critical = -NormalDist().inv_cdf(false_alarm / len(effects) / 2)
    is_beyond_chance = np.sign(effects) * steadied > critical * np.sqrt(variance)
    clear = effects * (is_beyond_chance & (np.abs(effects) >= _LEAST_EFFECT))
    change = None
    if clear.any():
        cut = int(np.abs(clear).argmax())
        change = _change(column, cut, grew=bool(clear[cut] > 0))
    return PredictionDrift(drifted=bool(change), score=float(np.abs(effects).max()), change=change)


def _angle(shares: Floats) -> Floats:
    return 2 * np.arcsin(np.sqrt(shares))


def _steadied(cuts: _Cuts, design_effects: Floats | float) -> Floats:
    """With Anscombe's correction (1948), which keeps the variance right for small counts."""
    padding = 3 / 8 * design_effects
    return _angle((cuts.inside + padding) / (cuts.total + 2 * padding))


def _change(column: _Column, cut: int, grew: bool) -> Change:
    if column.has_gaps and cut == GAP:
        return "more gaps" if grew else "fewer gaps"
    if column.has_order:
        return "lower" if grew else "higher"
    return "other shares"
