"""Fitting the imputer's factor model, which knows nothing of the outcome."""

from dataclasses import replace

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.metric.imputer import CODE, HIGH, LOW, MEAN, NOISE, SCALE, Imputer

_FACTORS = 16
_MOST_CATEGORIES = 12  # Of one feature. Rarer ones count as its commonest.
_TAIL = 0.005  # Values are clipped to leave out this share at each end, so that no outlier steers.
_LEAST_NOISE = 0.01
_REFITS = 2
_MOST_ROWS, _MOST_ROWS_IF_WIDE = 4000, 500


def sample_rows(values: Floats) -> Ints:
    """Evenly spaced, and few enough for the matrices of the fit to stay small."""
    most = _MOST_ROWS if values.shape[1] <= 200 else _MOST_ROWS_IF_WIDE
    return np.linspace(0, len(values) - 1, min(len(values), most)).astype(np.int64)


def fit_imputer(values: Floats, levels: Ints, fill: Floats) -> Imputer:
    """Without a sketch of the logits, which `with_sketch` adds."""
    values = values[sample_rows(values)]
    by_feature = list(map(_columns, values.T, levels, fill))
    columns = np.concatenate(by_feature)
    imputer = Imputer(
        fill=fill,
        starts=np.cumsum([0, *map(len, by_feature)]),
        columns=columns,
        loadings=np.empty((len(columns), 0)),
        slopes=np.empty((len(columns), 0)),
        directions=np.empty((0, len(columns))),
        curvature=np.zeros(len(fill)),
        total_variance=1.0,
        bias=np.empty(0),
    )
    standard = standard_columns(imputer, values)
    gaps = np.isnan(standard)
    imputer = _with_factors(imputer, np.where(gaps, 0, standard))
    # Zeros in the gaps weaken the correlations, so fit again with better guesses there.
    for _ in range(_REFITS if gaps.any() else 0):
        standard = standard_columns(imputer, imputer.impute(values).values)
        imputer = _with_factors(imputer, standard)
    return imputer


def standard_columns(imputer: Imputer, values: Floats) -> Floats:
    """(record, column), with NaN for a gap."""
    columns = imputer.columns
    entries = values.repeat(np.diff(imputer.starts), axis=1)
    is_category = ~np.isnan(columns[:, CODE]) & ~np.isnan(entries)
    entries = np.where(is_category, entries == columns[:, CODE], entries)
    clipped = np.clip(entries, columns[:, LOW], columns[:, HIGH])
    standard: Floats = (clipped - columns[:, MEAN]) / columns[:, SCALE]
    return standard


def principal_axes(matrix: Floats, most: int) -> Floats:
    """(column, axis): the leading right singular vectors, each times its singular value."""
    is_wide = matrix.shape[1] > len(matrix)
    squares, vectors = np.linalg.eigh(matrix @ matrix.T if is_wide else matrix.T @ matrix)
    squares = squares[::-1][:most].clip(0)
    vectors = vectors[:, ::-1][:, :most]
    return np.ascontiguousarray(matrix.T @ vectors if is_wide else vectors * np.sqrt(squares))


def _columns(values: Floats, levels: int, fill: float) -> Floats:
    """One feature's part of `Imputer.columns`."""
    measured = values[~np.isnan(values)]
    if len(measured) == 0 or measured.min() == measured.max():
        return np.empty((0, 6))
    if not levels:
        return _number_column(measured)
    shares = np.bincount(measured.astype(int), minlength=levels) / len(measured)
    commonest_first = np.argsort(-shares, kind="stable")[:_MOST_CATEGORIES]
    codes = [code for code in commonest_first if code != fill and shares[code]]
    columns = np.zeros((len(codes), 6))
    columns[:, CODE] = codes
    columns[:, HIGH] = 1
    columns[:, MEAN] = shares[codes]
    columns[:, SCALE] = np.sqrt(shares[codes] * (1 - shares[codes]))
    return columns


def _number_column(measured: Floats) -> Floats:
    ordered = np.sort(measured)
    skipped = int(_TAIL * len(ordered))
    if ordered[skipped] == ordered[-1 - skipped]:
        skipped = 0
    low, high = ordered[skipped], ordered[-1 - skipped]
    unit = max(-low, high)  # In it, squares neither overflow nor vanish.
    clipped = ordered.clip(low, high) / unit
    scale = max(clipped.std() * unit, 1e-300)
    return np.array([[np.nan, low, high, clipped.mean() * unit, scale, 0]])


def _with_factors(imputer: Imputer, standard: Floats) -> Imputer:
    """Principal components, with a ridge on the noise that grows as the rows get fewer."""
    loadings = principal_axes(standard / np.sqrt(len(standard)), _FACTORS)
    ridge = _LEAST_NOISE + loadings.shape[1] / len(standard)
    columns = imputer.columns.copy()
    communalities = (loadings**2).sum(axis=1)
    columns[:, NOISE] = np.maximum(1 - communalities, 0) + ridge
    return replace(imputer, columns=columns, loadings=loadings)
