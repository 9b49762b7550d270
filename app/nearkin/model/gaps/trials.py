"""Calibrating for gaps once, by answering labelled rows again with some of their values hidden.

Trials fall into *pools*, each with thresholds of its own. A pool has either the trials that lost
about as much information to random gaps, or those that lack one weighty feature.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Flags, Floats, Ints
from nearkin.groups import group_count
from nearkin.metric.encoder import Encoder
from nearkin.model.conformal import Calibration, GapCalibration, thinned
from nearkin.model.predictor import Predictor, concatenate

_RANDOM_TRIALS = 12  # For each row.
_LEVELS = 8
_SINGLE_FEATURES = 12
_ROWS = 1200  # Shared among the classes, each of which may have at least the next figure.
_ROWS_OF_A_CLASS = 200
_MOST_ROWS = 4000
_MOST_VOTES = 1_000_000  # Rows x classes, since an answer costs more with each class.
_RANDOM = -1


class TrialPlan(NamedTuple):
    """Which rows are tried, and what is hidden."""

    tried: Flags  # By row.
    features: Ints  # Each is hidden alone in one trial.
    feature_order: Ints  # So that the order of columns does not decide the random gaps.
    seed: int


class Trials(NamedTuple):
    """Each array has an entry for each trial of each row."""

    rows: Ints
    hidden: Ints  # A position in the plan's features, or _RANDOM.
    information_lost: Floats
    fit: Floats  # As `Estimates.fit` gives them.
    scatter: Floats


def plan_trials(
    encoder: Encoder, candidates: Ints, class_of_row: Ints, feature_order: Ints, seed: int
) -> TrialPlan:
    """`candidates` are the rows that can be held out, in random order."""
    classes = np.unique(class_of_row[candidates])
    count = max(1, len(classes))
    most_rows = min(_MOST_ROWS, _MOST_VOTES // count)
    quota = min(max(_ROWS // count, _ROWS_OF_A_CLASS), max(1, most_rows // count))
    tried = np.zeros(len(class_of_row), bool)
    for each in classes:
        tried[candidates[class_of_row[candidates] == each][:quota]] = True
    return TrialPlan(tried, _weightiest(encoder, feature_order), feature_order, seed)


def run_trials(
    predictor: Predictor, values: Floats, outcomes: Floats, held: Ints, plan: TrialPlan
) -> Trials:
    """On those of the `held` rows that the plan tries. The same rows get the same gaps."""
    rows = held[plan.tried[held]]
    parts = []
    for hidden, gaps in _gaps(rows, plan):
        estimates = predictor.estimate(np.where(gaps, np.nan, values[rows]), accidental=True)
        fit, scatter = estimates.fit(outcomes[rows])
        lost = estimates.information_lost
        parts.append(Trials(rows, np.full(len(rows), hidden), lost, fit, scatter))
    return concatenate(parts)


def calibrate_gaps(
    calibration: Calibration,
    plan: TrialPlan,
    *,
    held_out: Trials,
    own: Trials,
    class_of_row: Ints,
    groups: Ints,
) -> GapCalibration:
    """`own` are the same trials by the saved model, which keeps tied scores in their sets."""
    random_losses = held_out.information_lost[held_out.hidden == _RANDOM]
    edges = np.quantile(random_losses, np.arange(1, _LEVELS) / _LEVELS)
    pools = _LEVELS + len(plan.features)
    level = np.searchsorted(edges, held_out.information_lost)
    pool_of_trial = np.where(held_out.hidden == _RANDOM, level, _LEVELS + held_out.hidden)
    both = [calibration.score(trials.fit, trials.scatter) for trials in (held_out, own)]

    scores = []
    for each in range(len(calibration.scores)):
        of_class = np.flatnonzero(class_of_row[held_out.rows] == each)
        size = group_count(groups[held_out.rows[of_class]])
        by_pool = np.empty((pools, size))
        for pool in range(pools):
            members = of_class[pool_of_trial[of_class] == pool]
            if not len(members):  # Tied losses can leave a level empty.
                members = of_class
            by_pool[pool] = np.minimum(*(thinned(some[members], size) for some in both))
        scores.append(by_pool)
    return GapCalibration(edges=edges, features=plan.features, scores=scores)


def _weightiest(encoder: Encoder, feature_order: Ints) -> Ints:
    """The features whose gap alone loses the most."""
    imputer = encoder.imputer
    slopes = (imputer.slopes**2).sum(axis=1)
    feature_of_column = np.arange(len(imputer.fill)).repeat(np.diff(imputer.starts))
    weights = imputer.curvature + np.bincount(feature_of_column, slopes, len(imputer.fill))
    weights[encoder.telling_gaps] = np.inf
    ranking = np.argsort(-weights[feature_order], kind="stable")
    return feature_order[ranking[:_SINGLE_FEATURES]]


def _gaps(rows: Ints, plan: TrialPlan) -> Iterator[tuple[int, Flags]]:
    width = len(plan.feature_order)
    for at, feature in enumerate(plan.features):
        yield at, np.arange(width) == feature
    random = np.random.default_rng([plan.seed, 2, *rows[:1]])
    for _ in range(_RANDOM_TRIALS):
        counts = random.integers(1, width + 1, (len(rows), 1))
        ranks = random.permuted(np.tile(np.arange(width), (len(rows), 1)), axis=1)
        gaps = np.empty((len(rows), width), bool)
        gaps[:, plan.feature_order] = ranks < counts
        yield _RANDOM, gaps
