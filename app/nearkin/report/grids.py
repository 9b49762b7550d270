"""Bar charts and matrices as HTML, where a name wraps instead of being cut, on paper too."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from nearkin.report.figures import BLUE

# As red, green and blue, at full strength.
POSITIVE, NEGATIVE, UNSIGNED = (8, 69, 126), (168, 67, 0), (70, 70, 70)

_DARK_FROM = 0.62  # Text is then white.


class Bar(NamedTuple):
    """`share` is of the chart's width."""

    name: str
    share: float
    text: str
    colour: str = BLUE


class Cell(NamedTuple):
    """Of a matrix."""

    text: str
    background: str = "transparent"
    is_dark: bool = False


class Matrix(NamedTuple):
    """Rows and columns have the same names."""

    names: Sequence[str]
    cells: list[list[Cell]]


def shaded(text: str, strength: float, colour: tuple[int, int, int] = POSITIVE) -> Cell:
    """`strength` is from 0 to 1, or NaN for an empty cell."""
    if math.isnan(strength):
        return Cell("")
    return Cell(text, "rgb({} {} {} / {:.2f})".format(*colour, strength), strength >= _DARK_FROM)
