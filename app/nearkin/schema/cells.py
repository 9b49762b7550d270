"""A cell is one value as its source holds it, before a kind has said what it means."""

import math
import re
import unicodedata
from datetime import timedelta
from typing import Any

import numpy as np

from nearkin.arrays import Floats

# Text, a number that the source stores as one, or None for nothing. Never a bool or NaN, which
# would not behave as dictionary keys.
Cell = str | int | float | None

# Infinity is never a usable value, so it stands for a cell that does not suit its kind.
UNREADABLE = math.inf

_TRUTHS = {
    **dict.fromkeys(["1", "true", "t", "yes", "y", "checked"], True),
    **dict.fromkeys(["0", "false", "f", "no", "n", "unchecked"], False),
}
_WHOLE_NUMBER_WITH_POINT = re.compile(r"(-?\d+)\.0+")


def as_cell(value: Any) -> Cell:
    """Any Python, NumPy or pandas value as a cell."""
    if type(value) is str:
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, np.timedelta64):
        return None if np.isnat(value) else duration_cell(float(value / np.timedelta64(1, "s")))
    if isinstance(value, timedelta):
        return duration_cell(value.total_seconds())
    if isinstance(value, np.generic):
        value = value.item()
    equals_itself = value == value
    if value is None or not (isinstance(equals_itself, bool) and equals_itself):  # NaN, NA, NaT.
        return None
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    return str(value)


def duration_cell(seconds: float) -> str:
    """An amount with its unit, so that it means the same from every source."""
    return f"{cell_text(seconds)} s"


def cell_text(cell: Cell) -> str:
    """As a CSV file would hold it."""
    if isinstance(cell, str):
        return cell
    return "" if cell is None else repr(cell).removesuffix(".0")


def is_blank(cell: Cell) -> bool:
    return not cell.strip() if isinstance(cell, str) else cell is None


def spelling_key(text: str) -> str:
    """Spellings with one key are one word: case, spacing and `2.0` for `2` do not count."""
    words = unicodedata.normalize("NFKC", text).casefold().split()
    key = " ".join(words)
    whole_number = _WHOLE_NUMBER_WITH_POINT.fullmatch(key)
    return whole_number[1] if whole_number else key


def truth(cell: Cell) -> bool | None:
    """What a word for yes or no means. None for any other cell."""
    return _TRUTHS.get(spelling_key(cell_text(cell)))


def is_sex_or_false(cell: Cell) -> bool:
    """`F` for a feature named `female` must not be taken for no."""
    return spelling_key(cell_text(cell)) == "f"


def undo_float32(numbers: Floats) -> Floats:
    """The short decimals that float32 values came from: 17.99, not 17.98999977."""
    result = numbers
    with np.errstate(all="ignore"):
        magnitude = np.floor(np.log10(np.abs(numbers)))
        for digits in 9, 8, 7, 6:
            scale = 10.0 ** np.maximum(digits - 1 - magnitude, 0)
            rounded = np.round(numbers * scale) / scale
            result = np.where(rounded.astype(np.float32) == numbers, rounded, result)
        # Powers of ten this large are not exact, so these few take the slow way, through text.
        extreme = np.flatnonzero(np.isfinite(magnitude) & ((magnitude > 5) | (magnitude < -12)))
        singles = numbers.flat[extreme].astype(np.float32)
        is_single = singles == numbers.flat[extreme]
        result.flat[extreme[is_single]] = singles[is_single].astype(str).astype(np.float64)
    return result
