"""Which character delimits the cells of a text file."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from nearkin.schema.names import name_key
from nearkin.schema.notation import is_number
from nearkin.tables.formats.source import MAX_COLUMNS

if TYPE_CHECKING:
    from _csv import Reader

SPACES = " "  # Stands for any run of spaces and tabs.

_PUNCTUATION = ("\t", ";", "|", ",")  # The less likely one is inside a cell, the earlier.
_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 6_000
_QUOTED = re.compile(r'"[^"]*"')
_ALIGNED_NUMBERS = re.compile(r" *(?:[-+.\d?]+ +){2}[-+.\d?]+[ \t][^,;|]*$")
_CUT_QUOTE = re.compile(r'(?<=[,;|\t])"[^"]*$')  # The sample may end inside a cell of many lines.
_PADDING = re.compile(r" *([,;|\t]) *")


def split_lines(lines: Iterable[str], delimiter: str, strict: bool = False) -> "Reader":
    if delimiter == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def find_delimiter(text: str, expected: Sequence[str]) -> str:
    """`expected` are the names of a model's features, if one is known."""
    first_lines = text.lstrip().split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    lines = [line for line in first_lines if line.strip()]
    return _by_names(lines, set(map(name_key, expected))) or _by_consistency(lines)


def _by_names(lines: list[str], keys: set[str]) -> str | None:
    """The delimiter that splits some line into the expected names."""
    if not keys:
        return None
    # A space inside the name of a lone feature would pass for a delimiter.
    delimiters = (*_PUNCTUATION, SPACES) if len(keys) > 1 else _PUNCTUATION
    for line in lines:
        if {name_key(line.strip('" '))} == keys:
            return "\t"  # One column, so any comma is a decimal comma.
        for delimiter in delimiters:
            cells = _cells(line, delimiter)
            if len(cells) >= len(keys) and keys <= set(map(name_key, cells)):
                return delimiter
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    if not 0 < line.count(delimiter) <= MAX_COLUMNS:
        return []
    try:
        return next(split_lines([line], delimiter))
    except csv.Error:
        return []


def _by_consistency(lines: list[str]) -> str:
    """The delimiter that the most lines have, with CleverCSV to settle a near tie."""
    if lines and all(map(_ALIGNED_NUMBERS.match, lines[-5:])):
        return SPACES  # A tab may still come before a last column of text.
    lines = _bare_lines(lines)[-_SAMPLE_LINES // 2 :]  # Titles are at the top.
    counts = {each: sum(each in line for line in lines) for each in _PUNCTUATION}
    most = max(counts.values())
    with_spaces = sum(SPACES in line for line in lines)
    if with_spaces > 2 * most:
        return SPACES
    candidates = [each for each in _PUNCTUATION if counts[each] >= max(1, 0.8 * most)]
    if candidates == [","] and with_spaces >= most and _has_only_decimal_commas(lines[-5:]):
        return SPACES
    if len(candidates) > 1:
        return _detect(lines, candidates)
    return candidates[0] if candidates else ","


def _bare_lines(lines: list[str]) -> list[str]:
    """Without quoted text and padding, which hold no delimiters and only mislead."""
    text = "\n".join(line[:_SAMPLE_CHARACTERS] for line in lines)
    text = _QUOTED.sub("q", text)
    text = _CUT_QUOTE.sub("q", text)
    text = re.sub(" +", " ", text)
    text = _PADDING.sub(r"\1", text)
    stripped = (line.strip(" ") for line in text.split("\n"))
    return [line for line in stripped if line]


def _has_only_decimal_commas(lines: list[str]) -> bool:
    words = " ".join(lines).split()
    return all(is_number(word) for word in words if "," in word)


def _detect(lines: list[str], candidates: list[str]) -> str:
    from clevercsv import Detector

    lines = [line for line in lines if any(each in line for each in candidates)]
    count = max(2, _SAMPLE_CHARACTERS // max(map(len, lines)))
    dialect = Detector().detect("\n".join(lines[:count]), delimiters=candidates)
    return str(dialect.delimiter) if dialect and dialect.delimiter in candidates else candidates[0]
