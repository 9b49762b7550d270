"""Columns that say nothing about new records: identifiers, names, dates and running numbers."""

import re
from collections.abc import Sequence

import numpy as np

from nearkin.arrays import Floats
from nearkin.tables.infer.codes import why_codes
from nearkin.tables.infer.column import ColumnScan
from nearkin.tables.infer.headings import words_of
from nearkin.tables.infer.kinds import are_whole
from nearkin.tables.infer.mistakes import is_spoiled
from nearkin.tables.infer.subjects import names_a_subject

EMPTY = "empty"
IGNORED = "given to --ignore"
UNNAMED = "an index, or another column without a name"
RUNNING_NUMBER = "a running number"
DATES = "dates or times"
IDENTIFIER = "an identifier"
PERSONAL = "people's names or addresses"
FREE_TEXT = "names or free text: most values are different"

_INDEX_NAME = re.compile(r"|unnamed: \d+|__index_level_\d+__", re.IGNORECASE)
_ID_WORD = re.compile(
    r"(?:case|record|sample|specimen|visit|encounter|study|row|uu|gu)?id|identifier|mrn|ssn|isbn"
)
_NUMBERING_WORDS = {"no", "nr", "num", "number", "code", "key", "serial", "#"}
_PERSON_WORDS = {
    "surname",
    "firstname",
    "lastname",
    "fullname",
    "email",
    "phone",
    "address",
}
_OF_A_PERSON = {"", "first", "last", "full", "given", "family", "middle", "maiden", "user"}
_DATE_WORDS = {"date", "datetime", "timestamp", "dob"}

# Above any year, and below a date as days since 1900, as 20240131 or as seconds since 1970.
_EARLIEST_DATE_NUMBER = 5000
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY_FORMS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",  # 2024-01-31
    r"\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?",  # 31/1/24
    r"(?:19|20)\d\d-(?:0\d|1[012])",  # 2024-01
    rf"\d\d?\.?[- ]?{_MONTH}[- ,]*\d{{2,4}}",  # 31 jan 2024, 31jan2024
    rf"{_MONTH}[- ]?(?:\d\d?,? )?\d\d(?:\d\d)?",  # january 31, 2024, jan-24
    r"(?:19|20)\d\d[- ]?q[1-4]",  # 2024q1
)
_COMPACT_DATE = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[012])(?:0[1-9]|[12]\d|3[01])(?:\d{4}|\d{6})?")
_WEEKDAY = r"[a-z]{3,9},? "
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m|z|utc|[+-]\d\d:?\d\d)?"
_DATE = re.compile(rf"(?:{_WEEKDAY})?(?:{'|'.join(_DAY_FORMS)})(?:[t ,:]+{_TIME})?|{_TIME}")


def is_unnamed(name: str) -> bool:
    return bool(_INDEX_NAME.fullmatch(name))


def is_named_as_id(name: str) -> bool:
    words = words_of(name)
    return bool(_ID_WORD.fullmatch(words[0]) or _ID_WORD.fullmatch(words[-1]))


def reason_to_leave_out(column: ColumnScan, is_first: bool) -> str | None:
    """For a column that is not empty."""
    measured = column.numbers[~np.isnan(column.numbers)]
    words = words_of(column.name)
    if column.is_numeric:
        return _reason_for_numbers(column, measured, words, is_first)
    return _reason_for_text(column, measured, words)


def is_unlabelled_id(numbers: Floats, others: Sequence[Floats]) -> bool:
    """Whether a column without a name is long, nearly unique numbers that follow no other."""
    if len(numbers) < 100 or not np.isfinite(numbers).all() or not are_whole(numbers):
        return False
    are_long = numbers.min() >= 1000 and np.median(numbers) >= 100_000
    if not are_long or len(np.unique(numbers)) < 0.9 * len(numbers):
        return False
    ranks = np.searchsorted(np.sort(numbers), numbers)
    for other in others:
        known = np.isfinite(other)
        pair = np.array([ranks[known], other[known]])
        comparable = known.sum() >= 50 and np.ptp(pair, axis=1).all()
        if comparable and abs(np.corrcoef(pair)[0, 1]) > 0.3:
            return False
    return True


def _reason_for_text(column: ColumnScan, measured: Floats, words: list[str]) -> str | None:
    dates = sum(1 for text in column.texts if _DATE.fullmatch(text))
    if dates > 0.8 * len(column.texts):
        return DATES
    rows = len(measured)
    distinct = rows if column.overflowed else len(column.texts)
    varied = _is_varied(distinct, rows)
    if varied and _may_be_id(column) and are_whole(measured[np.isfinite(measured)]):
        return IDENTIFIER
    if is_spoiled(column) and not why_codes(column):
        return None  # So that training stops and names the cell.
    most_categories = min(max(10, 0.8 * rows), max(20, rows / 2))
    unrepeated = distinct == rows >= 5 or distinct > most_categories
    if unrepeated and not (why_codes(column) and distinct < 0.9 * rows):
        return FREE_TEXT
    return PERSONAL if varied and _names_a_person(column.name) else None


def _reason_for_numbers(
    column: ColumnScan, measured: Floats, words: list[str], is_first: bool
) -> str | None:
    if _DATE_WORDS.intersection(words) and measured.min() > _EARLIEST_DATE_NUMBER:
        return DATES
    if not are_whole(measured):
        return None
    if measured.min() > _EARLIEST_DATE_NUMBER and all(map(_COMPACT_DATE.fullmatch, column.texts)):
        return DATES
    rows = len(measured)
    distinct = len(np.unique(measured))
    if _is_varied(distinct, rows) and _may_be_id(column):
        return IDENTIFIER
    if distinct < 0.9 * rows or rows < 3:
        return None

    is_index = words in (["index"], ["idx"], ["row"])
    is_numbering = words[-1] in _NUMBERING_WORDS and (is_first or rows >= 20)
    if is_index or is_numbering or _names_a_person(column.name) or _has_leading_zeros(column):
        return IDENTIFIER
    # Measurements that filled their range this densely would repeat.
    span = float(measured.max()) - float(measured.min()) + 1
    is_dense = (rows >= 10 and span == rows) or (rows >= 30 and span <= 2 * rows)
    counts_up = is_first or measured.min() in (0, 1)
    return RUNNING_NUMBER if distinct == rows and is_dense and counts_up else None


def _is_varied(distinct: int, rows: int) -> bool:
    return distinct > min(10, max(1, rows / 2))


def _may_be_id(column: ColumnScan) -> bool:
    return is_named_as_id(column.name) or names_a_subject(column.name)


def _names_a_person(name: str) -> bool:
    """`last_name` and `patient_name` do, and `clinic_name` does not."""
    *_, before, last = "", *words_of(name)
    is_of_a_person = before in _OF_A_PERSON or names_a_subject(name)
    return last in _PERSON_WORDS or (last == "name" and is_of_a_person)


def _has_leading_zeros(column: ColumnScan) -> bool:
    return any(len(text) > 2 and text[0] == "0" and text.isdigit() for text in column.texts)
