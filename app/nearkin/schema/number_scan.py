"""Numbers straight into an array, from text that a program wrote in one repeating layout.

It holds no rule. Its callers ask the real reader what a layout means, and fall back on that reader
if one byte departs from it. Numbers are spelt as in JSON, and read to the nearest float64.
"""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Floats, Ints
from nearkin.jit import FLOAT64, helper, instruction, kernel

Text = NDArray[np.uint8]

JSON_VALUE = re.compile(rb"-?\d[\d.eE+-]*|null")

_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # The ones that are exact.
_MOST_EXACT = 2**53
_TOO_LONG = 2**62 // 10  # For one more digit.
_MINUS, _PLUS, _POINT, _ZERO, _E = b"-+.0e"
_LOWER_CASE = 0x20
_NO_NUMBER = -1
_FEWEST_CELLS = 2000  # A small table need not wait for the kernel to be compiled.


def scan_numbers(
    text: bytes | memoryview, separators: Sequence[bytes], *, gap: bytes, most_rows: int
) -> Floats | None:
    """(row, separator). Each number but the last is followed by the next of the `separators`.

    `gap` may stand for a number, and gives NaN. None if the text is otherwise, or too long.
    """
    literals = [gap, *separators]
    starts = np.array([0, *accumulate(map(len, literals))])
    rows = min(most_rows, len(text) // sum(map(len, separators)) + 1)
    numbers = np.empty((rows, len(separators)))
    rows = _scan(_as_array(text), _as_array(b"".join(literals)), starts, numbers)
    return numbers[:rows] if rows else None


def scan_cells(lines: str, count: int) -> Floats | None:
    """A long column of cells that were joined by line breaks. An empty one gives NaN."""
    if count < _FEWEST_CELLS or not lines.isascii():
        return None
    numbers = scan_numbers(lines.encode(), [b"\n"], gap=b"", most_rows=count)
    return numbers.ravel() if numbers is not None and len(numbers) == count else None


def compile_scan() -> None:
    scan_numbers(b"1", [b","], gap=b"", most_rows=1)


def _as_array(text: bytes | memoryview) -> Text:
    array = np.frombuffer(text, np.uint8)
    array.flags.writeable = False  # One type, so the kernel is compiled once.
    return array


@kernel()
def _scan(text: Text, literals: Text, starts: Ints, numbers: Floats) -> int:
    """Returns how many rows there are, or 0."""
    at = 0
    width = numbers.shape[1]
    for row in range(len(numbers)):
        for column in range(width):
            end, number = _number(text, at)
            if end == _NO_NUMBER:
                end = _after(text, at, literals, starts[0], starts[1])
            if end == _NO_NUMBER:
                return 0
            numbers[row, column] = number
            if end == len(text):
                return row + 1 if column == width - 1 else 0
            at = _after(text, end, literals, starts[column + 1], starts[column + 2])
            if at == _NO_NUMBER:
                return 0
    return 0


@helper
def _after(text: Text, at: int, literals: Text, start: int, stop: int) -> int:
    """The place after a literal, if it is at `at`."""
    if at + stop - start > len(text):
        return _NO_NUMBER
    differences = np.uint8(0)
    for offset in range(stop - start):
        differences |= text[np.uint64(at + offset)] ^ literals[np.uint64(start + offset)]
    return _NO_NUMBER if differences else at + stop - start


@helper
def _number(text: Text, start: int) -> tuple[int, float]:
    """The place after it, and its value."""
    is_negative = _byte(text, start) == _MINUS
    first = start + is_negative
    at, digits = _digits(text, first, np.int64(0))
    is_sound = at == first + 1 or (at > first and _byte(text, first) != _ZERO)
    exponent = 0
    if _byte(text, at) == _POINT:
        point = at + 1
        at, digits = _digits(text, point, digits)
        exponent = point - at
        is_sound &= at > point
    if _byte(text, at) | _LOWER_CASE == _E:
        sign = _byte(text, at + 1)
        after_sign = at + 1 + (sign in (_MINUS, _PLUS))
        at, stated = _digits(text, after_sign, np.int64(0))
        exponent += -stated if sign == _MINUS else stated
        is_sound &= at > after_sign
    if not is_sound or abs(exponent) >= len(_POWERS_OF_TEN):
        return _NO_NUMBER, np.nan
    value = _nearest(digits, exponent)
    return _NO_NUMBER if np.isnan(value) else at, -value if is_negative else value


@helper
def _digits(text: Text, at: int, number: Any) -> tuple[int, int]:
    """Append them to `number`. It stops at one too many, which no separator then matches."""
    while number < _TOO_LONG:
        digit = _byte(text, at) - _ZERO
        if np.uint64(digit) > 9:
            break
        number = 10 * number + digit
        at += 1
    return at, number


@helper
def _byte(text: Text, at: int) -> int:
    return np.int64(text[np.uint64(at)]) if at < len(text) else 0  # type: ignore[return-value]


@helper
def _nearest(digits: int, exponent: int) -> float:
    """NaN where it cannot be sure.

    One operation on two exact numbers rounds rightly (Clinger, 1990). Longer digits are split in
    two, and the remainder of the division, which is exact too, corrects the quotient.
    """
    scale = _POWERS_OF_TEN[np.uint64(abs(exponent))]
    high = float(digits)
    if digits <= _MOST_EXACT:
        return float(high / scale if exponent < 0 else high * scale)
    quotient = high / scale
    remainder = _multiply_add(-quotient, scale, high) + float(digits - np.int64(high))
    below = quotient + remainder / scale * (1 - 1e-9)
    above = quotient + remainder / scale * (1 + 1e-9)
    return float(below if below == above and exponent <= 0 else np.nan)


@instruction(FLOAT64, 3)
def _multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    """Rounded once."""
    return builder.fma(left, right, addend)
