"""Scores for each site or subgroup, and which of them fall clearly short."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from nearkin.arrays import Flags, Floats, Ints
from nearkin.evaluation.scorer import Scorer
from nearkin.evaluation.scores import ClassificationScores, Predictions, Scores

_FALSE_ALARM = 0.01  # For coverage, over all subgroups and classes.
_WITH_INTERVALS = "accuracy", "roc_auc", "sensitivity", "specificity"


class Subgroup(NamedTuple):
    """`falls_short` names scores."""

    scores: Scores
    falls_short: list[str]


def score_subgroups(
    scorer: Scorer, predictions: Predictions, truth: Floats, groups: Ints, names: list[str]
) -> dict[str, Subgroup]:
    """`names` is by row. A score falls short if its interval is wholly worse than the others'."""

    def score(rows: Flags) -> Scores:
        votes, winners, bounds = predictions
        some = Predictions(votes[rows], winners[rows], bounds[rows])
        return scorer.score(some, truth[rows], groups[rows])

    distinct, of_row = np.unique(names, return_inverse=True)
    subgroups = {}
    for at, name in enumerate(distinct.tolist()):
        inside = of_row == at
        scores = score(inside)
        worse = [] if inside.all() else list(_worse(scores, score(~inside)))
        if _covers_too_little(scores, len(distinct)):
            worse.append("coverage")
        subgroups[name] = Subgroup(scores, worse)
    return subgroups


def _worse(scores: Scores, others: Scores) -> Iterator[str]:
    if isinstance(scores, ClassificationScores):
        for name in _WITH_INTERVALS:
            own, theirs = (getattr(each, f"{name}_interval") for each in (scores, others))
            if own and theirs and own[1] < theirs[0]:
                yield name
        return
    own, theirs = scores.rmse_interval, getattr(others, "rmse_interval", None)
    if own and theirs and own[0] > theirs[1]:
        yield "rmse"


def _covers_too_little(scores: Scores, subgroups: int) -> bool:
    """By the binomial test, in which a subject's rows count as one."""
    if isinstance(scores, ClassificationScores):
        by_class = scores.coverage.per_class
        measured = [(by_class[label], each.support) for label, each in scores.per_class.items()]
    else:
        measured = [(scores.coverage.measured, scores.rows)]
    level = _FALSE_ALARM / subgroups / len(measured)
    for share, rows in measured:
        trials = round(rows * (scores.groups or scores.rows) / scores.rows)
        if (
            share is not None
            and binom.cdf(round(share * trials), trials, scores.coverage.target) < level
        ):
            return True
    return False
