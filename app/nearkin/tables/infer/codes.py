"""Columns whose digits name something, and measure nothing."""

import re

import numpy as np

from nearkin.schema.notation import is_number
from nearkin.tables.infer.column import ColumnScan
from nearkin.tables.infer.headings import words_of
from nearkin.tables.layout.separators import are_choices

# As a heading's last word.
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "icd", "cpt", "drg", "snomed", "loinc", "fips"}
_PREPOSITIONS = {"by", "per", "since", "to", "in", "at", "from", "after", "before"}  # income_by_zip
_DIAGNOSIS = re.compile(r"(?:diag|diagnosis|dx)[ _]?\d?", re.IGNORECASE)  # A whole heading.
_HIGHEST_ICD = 1000
_LETTERED = re.compile(r"[a-z]\d+(?:\.\d+)?")  # As ICD-9's V57 is, among its numbers.


def why_codes(column: ColumnScan) -> str | None:
    """What shows that a column with numbers in it holds categories, as the end of a sentence."""
    is_icd = _DIAGNOSIS.fullmatch(column.name) and not _reaches(column, _HIGHEST_ICD)
    words = words_of(column.name)
    is_named = is_icd or (words[-1] in _CODE_WORDS and _PREPOSITIONS.isdisjoint(words))
    is_plain = column.is_numeric and not (is_named or column.has_commas)
    if column.overflowed or is_plain or len(column.texts) <= 2:
        return None
    if column.has_commas and are_choices(column.texts):
        return "lists choices, as in 1,2"
    not_numbers = [text for text in column.texts if not is_number(text)]
    is_lettered = len(not_numbers) > 1 and all(map(_LETTERED.fullmatch, not_numbers))
    has_numbers = len(not_numbers) < len(column.texts)
    return "holds codes" if has_numbers and (is_named or is_lettered) else None


def _reaches(column: ColumnScan, number: float) -> bool:
    return bool((column.numbers[np.isfinite(column.numbers)] >= number).any())
