"""Numbers such as 999 and -99, which stand for a gap."""

import re

import numpy as np

from nearkin.arrays import Floats
from nearkin.schema.cells import cell_text

_FIRST_CODE = re.compile(r"-?(?:9+(?:\.9+)?|9+[78]|77+|88+)")
_NEXT_CODE = re.compile(r"-?[6-9]+")  # Beside one of those, as -8 is beside -9.
_MOST_CODES = 3  # At each end, such as 997, 998 and 999.
_HIGHEST_ROUND_CODE = -200  # A change can be -100%.
_FEWEST_ROWS = 10


def find_missing_codes(numbers: Floats) -> tuple[float, ...]:
    """Values at either end that look like codes, and lie far from all the others."""
    measured = numbers[np.isfinite(numbers)]
    if len(measured) < _FEWEST_ROWS:
        return ()
    highest, rest = _codes_at_top(measured, sign=1)
    lowest, rest = _codes_at_top(-rest, sign=-1)
    if not (highest or lowest) or not len(rest) or rest.min() == rest.max():
        return ()
    return tuple(sorted(code for code in highest + lowest if _is_apart(code, measured, -rest)))


def _codes_at_top(numbers: Floats, sign: int) -> tuple[list[float], Floats]:
    """`numbers` are the column's times `sign`. Gives the codes, and the numbers below them."""
    codes: list[float] = []
    while len(numbers) and len(codes) < _MOST_CODES:
        top = float(numbers.max())
        code = sign * top
        is_round = code <= _HIGHEST_ROUND_CODE and code % 100 == 0
        text = cell_text(code)
        is_like = is_round or _FIRST_CODE.fullmatch(text) or (codes and _NEXT_CODE.fullmatch(text))
        if top <= 0 or not is_like:
            break
        codes.append(code)
        numbers = numbers[numbers < top]
    return codes, numbers


def _is_apart(code: float, measured: Floats, rest: Floats) -> bool:
    low, high = float(rest.min()), float(rest.max())
    repeats = np.count_nonzero(measured == code) > 1
    if code < 0 <= low and repeats:
        return True  # No measurement is negative.
    spans_away = max(code - high, low - code) / (high - low)
    is_long = abs(code) > 100
    if not repeats:
        return abs(code) >= 99 and spans_away > 3 and code % 100 != 0
    return spans_away > (1 if is_long else 2)
