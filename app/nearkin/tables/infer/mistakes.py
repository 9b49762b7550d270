"""Columns that were meant as numbers, and would lose their meaning as categories."""

import re

import numpy as np

from nearkin.schema.notation import is_number
from nearkin.tables.infer.column import ColumnScan

_WITH_SYMBOL = re.compile(r"[-(]?[$€£¥₹] ?-?[\d., ]+\)?|-?[\d., ]+[$€£¥₹%]")
_WITH_UNIT = re.compile(r"-?\d[\d.,]* ?(?P<unit>[^\W\d][\w/]{0,7}|°[cf]?)")
_DECORATED = re.compile(r"[^\w]{0,3}\d[\d.,]*[^\w]{0,3}")  # (1.5), 1.5-, <0.5, 7*
_OPEN_ENDED = re.compile(r"\d+ ?\+")


def is_spoiled(column: ColumnScan) -> bool:
    """Whether some cells keep a column of amounts from being read as numbers."""
    return not column.is_numeric and (_has_stray_text(column) or has_units(column))


def has_units(column: ColumnScan) -> bool:
    """Whether these are amounts such as $5, 5% or 5 kg."""
    texts = column.texts
    with_symbol = sum(1 for text in texts if _WITH_SYMBOL.fullmatch(text))
    if 2 * with_symbol > len(texts):
        return True
    units = [match["unit"] for match in map(_WITH_UNIT.fullmatch, texts) if match]
    return len(units) > max(4, 0.9 * len(texts)) and len(set(units)) <= 2


def _has_stray_text(column: ColumnScan) -> bool:
    """As opposed to categories or codes, of which some happen to be numbers."""
    words = [text for text in column.texts if not is_number(text)]
    if not words:
        return True  # The unreadable cells are numbers that can be read two ways.
    different_numbers = len(column.texts) - len(words)
    if different_numbers <= 10 and all(map(_OPEN_ENDED.fullmatch, words)):
        return False  # 0, 1, 2, 3+

    strays = int(np.isinf(column.numbers).sum())
    numbers = int(np.isfinite(column.numbers).sum())
    if strays <= numbers / 9 or (strays == 1 and numbers > 0) or (strays == 2 and numbers > 2):
        return True

    real_words = sum(1 for word in words if not _DECORATED.fullmatch(word))
    many_numbers = different_numbers >= 5 or len(column.texts) - real_words > 10
    return many_numbers and real_words <= max(3, different_numbers / 10)
