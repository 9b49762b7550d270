"""Counting records and their predictions in coarse bins, which keeps no record."""

from typing import NamedTuple, Self

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.evaluation.scores import Predictions
from nearkin.jit import kernel

# A number has an edge just below and just above each of these quantiles, so that a value which
# many rows share has a bin of its own.
_QUANTILES = (0, 0.07, 0.22, 0.4, 0.6, 0.78, 0.93, 1)
_EDGES = 2 * len(_QUANTILES)
_JUST_BESIDE = 1e-6  # Of the value. More than float32 rounds it by.
_PREDICTED_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)

GAP = 0  # The first of a feature's bins. Then come its spans, or unseen and then its categories.


class PredictionCounts(NamedTuple):
    """How often each class was predicted, or a value between each two `edges`."""

    counts: list[int]
    edges: list[float]

    @classmethod
    def of(cls, predictions: Predictions, classes: int) -> Self:
        if classes:
            return cls(np.bincount(predictions.winners, minlength=classes).tolist(), [])
        values = predictions.votes[:, 0]
        edges = _edges_in_the_clear(values)
        counts = np.bincount(edges.searchsorted(values), minlength=len(edges) + 1)
        return cls(counts.tolist(), edges.tolist())


class Bins(NamedTuple):
    """The layout of one array of counts: each feature's bins, the predictions', and the rows."""

    edges: Floats  # (edge, feature)
    levels: Ints
    starts: Ints  # Of each feature's bins, and then of the predictions'.
    predicted_edges: Floats
    size: int

    @classmethod
    def of(cls, values: Floats, levels: Ints, classes: int, predicted: PredictionCounts) -> Self:
        widths = 2 + np.where(levels > 0, levels, _EDGES)
        starts = np.concatenate([[0], widths.cumsum()])
        return cls(
            edges=np.column_stack([_edges(column) for column in values.T]),
            levels=levels,
            starts=starts,
            predicted_edges=np.array(predicted.edges, np.float64),
            size=int(starts[-1]) + (classes or len(predicted.edges) + 1) + 1,
        )

    def tally(self, values: Floats, predictions: Predictions) -> Ints:
        """A refused record has values, but no prediction."""
        counts = np.zeros(self.size, np.int64)
        _count(
            values,
            predictions.votes,
            predictions.winners,
            self.edges,
            self.levels,
            self.starts,
            self.predicted_edges,
            counts,
        )
        return counts

    def of_feature(self, values: Floats, feature: int) -> Ints:
        """By row, its place among one feature's bins."""
        column = values[:, feature]
        if self.levels[feature]:
            places = np.nan_to_num(column).astype(np.int64) + 2
        else:
            places = self.edges[:, feature].searchsorted(column) + 1
        return np.where(np.isnan(column), GAP, places)


def _edges(column: Floats) -> Floats:
    measured = column[~np.isnan(column)]
    if not len(measured):
        return np.zeros(_EDGES)
    middles = np.quantile(measured, _QUANTILES, method="nearest")
    margins = _JUST_BESIDE * np.abs(middles) + np.finfo(np.float64).tiny
    return np.sort(np.concatenate([middles - margins, middles + margins]))


def _edges_in_the_clear(values: Floats) -> Floats:
    """Each in the widest space near a quantile.

    Records that are equal get one value from the saved model, and the folds scatter theirs about
    it. An edge through such a cluster would show a change where there is none.
    """
    ordered = np.sort(values)
    reach = max(1, len(ordered) // 12)
    edges = []
    for quantile in _PREDICTED_QUANTILES:
        middle = round(quantile * (len(ordered) - 1))
        near = ordered[max(0, middle - reach) : middle + reach + 1]
        if len(near) > 1:
            widest = int(np.diff(near).argmax())
            edges.append(near[widest] / 2 + near[widest + 1] / 2)
    return np.unique(edges)


@kernel()
def _count(
    values: Floats,
    votes: Floats,
    winners: Ints,
    edges: Floats,
    levels: Ints,
    starts: Ints,
    predicted_edges: Floats,
    counts: Ints,
) -> None:
    # Edge by edge, all features of a row are compared side by side.
    places = np.empty(len(levels), np.int64)
    for row in range(len(values)):
        record = values[row]
        for feature in range(len(levels)):
            place = 1
            for edge in range(_EDGES):
                place += record[feature] > edges[edge, feature]
            places[feature] = place
        for feature in range(len(levels)):
            place = places[feature]
            if not np.isfinite(record[feature]):
                place = GAP
            elif levels[feature]:
                place = int(record[feature]) + 2
            counts[np.uint64(starts[feature] + place)] += 1
    for row in range(len(winners)):
        place = winners[row] if votes.shape[1] > 1 else 0
        for predicted_edge in predicted_edges:
            place += votes[row, 0] > predicted_edge
        counts[starts[-1] + place] += 1
    counts[-1] += len(values)
