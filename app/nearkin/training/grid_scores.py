"""Scoring every candidate on one fold, with one search for each distance."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.jit import VECTORISED_SUMS, kernel
from nearkin.metric.encoder import Encoder
from nearkin.model.adjustment import Adjustment
from nearkin.model.predictor import BLOCK_ROWS
from nearkin.model.prior import prior_probabilities, prior_share, with_prior
from nearkin.model.voting import Weighting, vote
from nearkin.search.exact import Neighbours, search
from nearkin.training.candidates import Grid, MetricCandidate
from nearkin.training.preprocessor import FoldPreprocessor
from nearkin.training.rows import Rows

LOSS, SQUARED_LOSS, HITS = range(3)


def score_grid(
    rows: Rows, held: Ints, scored: Rows, preprocessor: FoldPreprocessor, grid: Grid
) -> Floats:
    """(LOSS then SQUARED_LOSS then HITS, *the grid's shape), summed over the `scored` rows.

    Those are among the `held` ones, which take no part in any vote.
    """
    outcomes = np.delete(rows.outcomes, held)
    by_metric: list[Floats] = []
    for distance, metrics in groupby(grid.metrics, key=lambda metric: metric.distance):
        # The strengths share one pass of the auxiliary model, and stretch its axes in turn.
        strength = float(distance == "learned")
        encoder = preprocessor.encoder(rows, MetricCandidate(distance, strength), for_sets=False)
        points = encoder.training_points(rows.values, held)
        scorer = _Scorer(encoder, outcomes, points[:, 0], scored, grid)
        for metric in metrics:
            if strength:
                points[:, : encoder.logit_axes] *= metric.strength / strength
                strength = metric.strength
            by_metric.append(scorer.score(points, strength))
    return np.stack(by_metric, axis=1)


class _Scorer:
    """For one distance. `outcomes` and `first_axis`, at strength 1, are the training points'."""

    def __init__(
        self, encoder: Encoder, outcomes: Floats, first_axis: Floats, held: Rows, grid: Grid
    ) -> None:
        self._encoder = encoder
        self._outcomes = outcomes
        reliances = () if held.classes or encoder.learned is None else grid.reliances
        self._adjustments = [Adjustment.of(encoder, each, outcomes) for each in reliances]
        self._removed = [each.removed(outcomes, first_axis) for each in self._adjustments]
        self._held = held
        self._grid = grid
        self._ks = np.minimum(grid.ks, len(outcomes))
        self._encoded = encoder.encode(held.values)

    def score(self, points: Floats, strength: float) -> Floats:
        classes = self._held.classes
        index = self._encoder.index(points, self._outcomes, classes)
        queries = self._encoded.points.copy()
        queries[:, : self._encoder.logit_axes] *= strength
        sums = np.zeros((3, *self._grid.shape[1:]))
        step = max(16, BLOCK_ROWS * 2 // max(classes, 8))  # Votes are (query, k, class).
        for start in range(0, len(queries), step):
            block = slice(start, start + step)
            found = search(index, queries[block], int(self._ks[-1]))
            truth = self._held.outcomes[block]
            for at, weighting in enumerate(self._grid.weightings):
                answers = self._by_reliance(found, block, weighting)
                sums[:, at] += np.stack([_sums(*each, truth, classes) for each in answers], axis=1)
        return sums

    def _by_reliance(
        self, found: Neighbours, block: slice, weighting: Weighting
    ) -> Iterator[tuple[Floats, Ints]]:
        """Answers and winners, as `vote` gives them. A textbook distance has only the one."""
        if self._adjustments:
            axis = self._encoded.points[block, :1, None]
            for adjustment, removed in zip(self._adjustments, self._removed, strict=True):
                votes, winners = _vote_on(found, removed, self._ks, weighting)
                yield adjustment.restored(votes, votes, axis), winners
            return
        votes, winners = vote(found, self._outcomes, self._held.classes, self._ks, weighting)
        if self._encoded.logits is None:
            yield votes, winners
            return
        priors = prior_probabilities(self._encoded.logits[block])
        for reliance in self._grid.reliances:
            yield with_prior(votes, winners, priors, prior_share(reliance))


def _vote_on(
    found: Neighbours, values: Floats, ks: Ints, weighting: Weighting
) -> tuple[Floats, Ints]:
    """A vote on other values than the index holds. Listed rows stand for all in the last tie."""
    is_tied = found.distances == found.distances[:, -1:]
    last_tie = found.last_tie.copy()
    mean_of_tied = values[found.rows].mean(axis=1, where=is_tied)
    last_tie[:, 0] = mean_of_tied * last_tie[:, 1]
    return vote(found._replace(last_tie=last_tie), values, 0, ks, weighting)


@kernel(fastmath=VECTORISED_SUMS)
def _sums(answers: Floats, winners: Ints, truth: Floats, classes: int) -> Floats:
    """(LOSS then SQUARED_LOSS then HITS, k). The loss is the Brier score, or the squared error."""
    sums = np.zeros((3, answers.shape[1]))
    for row in range(len(answers)):
        true_column = int(truth[row]) if classes else 0
        true_value = 1.0 if classes else truth[row]
        for at in range(answers.shape[1]):
            loss = 0.0
            for column in range(answers.shape[2]):
                error = answers[row, at, column] - true_value * (column == true_column)
                loss += error * error
            sums[LOSS, at] += loss
            sums[SQUARED_LOSS, at] += loss * loss
            sums[HITS, at] += winners[row, at] == true_column
    return sums
