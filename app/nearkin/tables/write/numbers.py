"""A text file's cells as the numbers that a workbook should store."""

import math
import re
from collections.abc import Sequence

from nearkin.schema.cells import Cell, cell_text
from nearkin.schema.feature import Feature
from nearkin.schema.notation import Notation

_DIGITS = re.compile(r"-?[\d.,]{1,15}")  # A sheet keeps no more.


def with_numbers(
    cells: Sequence[Cell], bound: tuple[Feature, Notation] | None, decimal: str
) -> list[Cell]:
    """A numeric feature's are as the model read them, and a category stays text.

    In any other column, digits are a number only if it would be shown as they were written.
    """
    if bound and bound[0].categories:
        return list(cells)
    numbers: dict[Cell, Cell] = {}
    for text in filter(_DIGITS.fullmatch, map(cell_text, set(cells))):
        with_point = text.replace(decimal, ".")
        number = bound[1].number(text) if bound else Notation().number(with_point)
        if math.isfinite(number) and (bound or cell_text(number).replace(".", decimal) == text):
            numbers[text] = number
    return [numbers.get(cell, cell) for cell in cells]
