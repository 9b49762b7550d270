"""Columns of Python objects, from arrays or data frames, as features and values."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Floats
from nearkin.errors import TableError
from nearkin.schema.feature import Feature, category_key
from nearkin.schema.frames import is_missing
from nearkin.schema.notation import CellRules

_RULES = CellRules()
_STRAY_SHARE = 0.1


def infer_feature(name: str, column: NDArray[Any], categorical: bool) -> Feature:
    if not categorical:
        numbers = _numbers(column)
        strays = np.isinf(numbers).sum()
        # A few words among many numbers are a mistake, which `column_values` will report.
        if strays <= _STRAY_SHARE * np.isfinite(numbers).sum() or column.dtype.kind == "f":
            return Feature(name)
    texts = sorted(text for text in set(_texts(column)) if not _RULES.is_missing(text))
    by_key = {category_key(text): text for text in texts}
    return Feature(name, tuple(by_key[key] for key in sorted(by_key))) if by_key else Feature(name)


def column_values(feature: Feature, column: NDArray[Any]) -> Floats:
    if feature.categories is not None:
        texts = _texts(column)
        codes = {text: math.nan if _RULES.is_missing(text) else feature.code(text) for text in set(texts)}
        return np.array([codes[text] for text in texts])
    numbers = _numbers(column)
    if np.isinf(numbers).any():
        raise TableError(
            f"Column '{feature.name}' holds numbers, but row {np.isinf(numbers).argmax()} has text or infinity. "
            "Correct it, or list the column in `categorical`."
        )
    return numbers


def _numbers(column: NDArray[Any]) -> Floats:
    if column.dtype.kind in "biuf":
        return column.astype(np.float64)
    return _RULES.numbers(_texts(column))


def _texts(column: NDArray[Any]) -> Sequence[str]:
    return ["" if is_missing(cell) else str(cell) for cell in column.tolist()]
