"""Whether a column holds numbers, categories, or something that says nothing about new records."""

import re
from collections.abc import Sequence

import numpy as np

from nearkin.arrays import Floats
from nearkin.schema.feature import Task
from nearkin.schema.notation import is_number
from nearkin.tables.infer.column import Column

RUNNING_NUMBER = "a running number"
DATES = "dates or times"
IDENTIFIER = "an identifier"
FREE_TEXT = "names or free text: most values are different"
MOST_NUMERIC_CLASSES = 20

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|#")
_INDEX_NAME = re.compile(r"|unnamed: \d+|__index_level_\d+__", re.IGNORECASE)
_ID_WORDS = {"id", "uuid", "guid", "mrn", "ssn", "identifier"}
_NUMBERING_WORDS = {"no", "nr", "num", "number", "code", "key", "serial", "#"}
_PERSON_WORDS = {"name", "surname", "firstname", "lastname", "fullname", "email", "phone", "address"}

_DATE_WORDS = {"date", "datetime", "timestamp", "dob"}
_EARLIEST_DATE_NUMBER = 5000  # As days since 1900, as 20240131 or as seconds since 1970; above any year.
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?|(?:19|20)\d\d-(?:0\d|1[012])"
    rf"|\d\d?\.?[- ]{_MONTH}[- ,]+\d{{2,4}}|{_MONTH} (?:\d\d?,? )?\d{{4}}"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m|z|utc|[+-]\d\d:?\d\d)?"
_DATE = re.compile(rf"(?:[a-z]{{3,9}},? )?(?:{_DAY})(?:[t ,]+{_TIME})?|{_TIME}")
_WITH_SYMBOL = re.compile(r"[-(]?[$€£¥₹] ?-?[\d., ]+\)?|-?[\d., ]+[$€£¥₹%]")
_WITH_UNIT = re.compile(r"-?\d[\d.,]* ?([^\W\d][\w/]{0,7}|°[cf]?)")
_DECORATED = re.compile(r"[^\w]{0,3}\d[\d.,]*[^\w]{0,3}")  # (1.5), 1.5-, <0.5, 7*
_OPEN_ENDED = re.compile(r"\d+ ?\+")


def is_unnamed(name: str) -> bool:
    return bool(_INDEX_NAME.fullmatch(name))


def is_numeric(column: Column) -> bool:
    return not np.isinf(column.numbers).any()


def reason_to_leave_out(column: Column, is_first: bool) -> str | None:
    present = column.numbers[~np.isnan(column.numbers)]
    if not len(present):
        return "empty"
    numeric = is_numeric(column)
    words = [word.casefold() for word in _WORD.findall(column.name)] or [""]
    if numeric and _DATE_WORDS.intersection(words) and present.min() > _EARLIEST_DATE_NUMBER:
        return DATES
    if numeric and not _are_whole(present):
        return None
    if not numeric and sum(1 for text in column.texts if _DATE.fullmatch(text)) > 0.8 * len(column.texts):
        return DATES

    rows = len(present)
    distinct = len(np.unique(present)) if numeric else rows if column.overflowed else len(column.texts)
    varied = distinct > 10 or distinct > max(1, rows / 2)
    if varied and {words[0], words[-1]} & _ID_WORDS and _are_whole(present[np.isfinite(present)]):
        return IDENTIFIER
    if not numeric:
        if has_stray_text(column) or has_units(column):
            return None
        unrepeated = distinct == rows >= 5 or distinct > max(10, 0.8 * rows) or distinct > max(20, rows / 2)
        return FREE_TEXT if unrepeated or (varied and words[-1] in _PERSON_WORDS) else None

    if distinct < 0.9 * rows or rows < 3:
        return None
    if words in (["index"], ["idx"], ["row"]) or (words[-1] in _NUMBERING_WORDS and (is_first or rows >= 20)):
        return IDENTIFIER
    if words[-1] in _PERSON_WORDS or _has_leading_zeros(column):
        return IDENTIFIER
    # Measurements that fill their range this densely would repeat.
    span = float(present.max()) - float(present.min()) + 1
    dense = distinct == rows and ((rows >= 10 and span == rows) or (rows >= 30 and span <= 2 * rows))
    return RUNNING_NUMBER if dense and (is_first or present.min() in (0, 1)) else None


def has_stray_text(column: Column) -> bool:
    """Whether this is a column of numbers spoiled by some cells, as opposed to categories or codes."""
    strays, numbers = int(np.isinf(column.numbers).sum()), int(np.isfinite(column.numbers).sum())
    if not strays:
        return False
    words = [text for text in column.texts if not is_number(text)]
    different_numbers = len(column.texts) - len(words)
    if not words:  # Numbers that can be read two ways.
        return True
    if different_numbers <= 10 and all(map(_OPEN_ENDED.fullmatch, words)):  # 0, 1, 2, 3+
        return False
    rare = strays <= numbers / 9 or (strays == 1 and numbers > 0) or (strays == 2 and numbers > 2)
    words = [word for word in words if not _DECORATED.fullmatch(word)]
    many_numbers = different_numbers >= 5 or len(column.texts) - len(words) > 10
    return rare or (many_numbers and len(words) <= max(3, different_numbers / 10))


def has_units(column: Column) -> bool:
    """Whether these are amounts such as $5, 5% or 5 kg, which would lose their order as categories."""
    texts = column.texts
    if 2 * sum(1 for text in texts if _WITH_SYMBOL.fullmatch(text)) > len(texts):
        return True
    units = [match[1] for match in map(_WITH_UNIT.fullmatch, texts) if match]
    return len(units) > max(4, 0.9 * len(texts)) and len(set(units)) <= 2


def is_unlabelled_id(numbers: Floats, others: Sequence[Floats]) -> bool:
    """For the first column of a headerless file: long, nearly unique numbers that follow no other column."""
    if len(numbers) < 100 or not np.isfinite(numbers).all() or not _are_whole(numbers):
        return False
    if numbers.min() < 1000 or np.median(numbers) < 100_000 or len(np.unique(numbers)) < 0.9 * len(numbers):
        return False
    ranks = np.searchsorted(np.sort(numbers), numbers)
    for other in others:
        known = np.isfinite(other)
        comparable = known.sum() >= 50 and np.ptp(other[known]) > 0 and np.ptp(ranks[known]) > 0
        if comparable and abs(np.corrcoef(ranks[known], other[known])[0, 1]) > 0.3:
            return False
    return True


def infer_task(target: Column) -> Task:
    if not is_numeric(target):
        return "classification"
    present = target.numbers[~np.isnan(target.numbers)]
    distinct = len(np.unique(present))
    few = distinct <= 2 or (distinct <= MOST_NUMERIC_CLASSES and distinct <= len(present) / 2)
    return "classification" if few and _are_whole(present) else "regression"


def _are_whole(numbers: Floats) -> bool:
    return bool((numbers == np.floor(numbers)).all())


def _has_leading_zeros(column: Column) -> bool:
    return any(len(text) > 2 and text[0] == "0" and text.isdigit() for text in column.texts)
