"""Gaps that are themselves evidence, as when a test is done mostly on the sick."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import chi2, rankdata

from nearkin.arrays import Flags, Floats, Ints
from nearkin.groups import from_zero
from nearkin.metric.encoder import with_indicators
from nearkin.training.rows import Rows

_FALSE_ALARM = 0.01  # The chance of finding any in a table whose gaps are all accidental.
_FEWEST_ROWS = 5  # With the gap, and without it.
_MOST_ROWS = 20_000


def find_telling_gaps(rows: Rows) -> Ints:
    """Features whose gaps go with the outcome, by the χ² or the Kruskal-Wallis test."""
    rows = rows.sample(_MOST_ROWS, seed=0)
    gaps = np.isnan(rows.values)
    counts = gaps.sum(axis=0)
    testable = np.minimum(counts, len(rows) - counts) >= _FEWEST_ROWS
    features = rows.feature_order[testable[rows.feature_order]]
    if not len(features) or np.ptp(rows.outcomes) == 0:
        return np.empty(0, np.int64)
    if rows.classes:
        freedom = len(np.unique(rows.outcomes)) - 1
        shares = [_share_between(gaps[:, at], rows.class_of_row) for at in features]
        outcomes = np.eye(rows.classes)[rows.class_of_row]
    else:
        freedom = 1
        ranks = rankdata(rows.outcomes)
        shares = [_share_between(ranks, gaps[:, at].astype(np.int64)) for at in features]
        outcomes = ranks[:, None]
    worth = len(rows) / _design_effects(gaps[:, features], outcomes, rows.groups)
    chances = chi2.sf(worth * np.array(shares), freedom)
    telling: Ints = features[chances < _FALSE_ALARM / len(features)]
    return telling


def rows_with_indicators(rows: Rows, features: Ints) -> Rows:
    """Each indicator is one more feature, of two categories."""
    added = len(rows.levels) + np.arange(len(features))
    return replace(
        rows,
        values=with_indicators(rows.values, features),
        levels=np.concatenate([rows.levels, np.full(len(features), 2)]),
        feature_order=np.concatenate([rows.feature_order, added]),
    )


def _design_effects(gaps: Flags, outcomes: Floats, groups: Ints) -> Floats:
    """By feature: how many times the groups inflate the variance of its link with the outcome."""
    effects = np.ones(gaps.shape[1])
    group_of_row = from_zero(groups)
    if group_of_row.max() + 1 == len(groups):
        return effects
    by_group = csr_array((np.ones(len(groups)), (group_of_row, np.arange(len(groups)))))
    centred = outcomes - outcomes.mean(axis=0)
    for at, column in enumerate(gaps.T):
        terms = (column - column.mean())[:, None] * centred
        terms -= terms.mean(axis=0)
        effects[at] = ((by_group @ terms) ** 2).sum() / ((terms**2).sum() or 1)
    return effects.clip(1)


def _share_between(numbers: Floats | Flags, codes: Ints) -> float:
    """Of the numbers' variance. Times the number of rows, it is either test's statistic."""
    centred = numbers - numbers.mean()
    between = np.bincount(codes, centred) ** 2 / np.maximum(np.bincount(codes), 1)
    return float(between.sum() / (centred**2).sum())
