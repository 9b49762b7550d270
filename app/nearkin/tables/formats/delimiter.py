"""Which character separates the cells of a text file."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from nearkin.schema.names import name_key
from nearkin.schema.notation import is_number
from nearkin.tables.formats.source import MAX_COLUMNS

if TYPE_CHECKING:
    from _csv import Reader

SPACES = " "

_SEPARATORS = ("\t", ";", "|", ",", SPACES)  # The less likely a character is inside a cell, the earlier.
_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 6_000
_QUOTED = re.compile(r'"[^"]*"')
_PADDING = re.compile(r" *([,;|\t]) *")


def split_lines(lines: Iterable[str], separator: str, strict: bool = False) -> "Reader":
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def find_separator(text: str, expected: Sequence[str]) -> str:
    lines = [line for line in text.lstrip().split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES] if line.strip()]
    return _revealing(expected, lines) or _most_consistent(lines)


def _revealing(expected: Sequence[str], lines: list[str]) -> str | None:
    """The separator that splits some line into the expected names."""
    keys = set(map(name_key, expected))
    for line in lines if keys else ():
        if len(keys) == 1 and name_key(line.strip('" ')) in keys:
            return "\t"  # One column, so any comma is a decimal comma.
        for separator in _SEPARATORS:
            try:
                cells = next(split_lines([line], separator)) if 0 < line.count(separator) <= MAX_COLUMNS else []
            except csv.Error:
                continue
            if (separator != SPACES or len(keys) > 1) and len(cells) >= len(keys) and keys <= set(map(name_key, cells)):
                return separator
    return None


def _only_decimal_commas(lines: list[str]) -> bool:
    return all(is_number(word) for line in lines for word in line.split() if "," in word)


def _most_consistent(lines: list[str]) -> str:
    # Quoted text and padding hold no separators, and only mislead the detector.
    bare = _QUOTED.sub("q", "\n".join(line[:_SAMPLE_CHARACTERS] for line in lines))
    lines = [_PADDING.sub(r"\1", re.sub(" +", " ", line)).strip(" ") for line in bare.split("\n")]
    lines = [line for line in lines[-_SAMPLE_LINES // 2 :] if line]  # Titles are at the top.
    counts = {separator: sum(separator in line for line in lines) for separator in _SEPARATORS}
    marks = max(count for separator, count in counts.items() if separator != SPACES)
    if counts[SPACES] > 2 * marks:
        return SPACES
    candidates = [s for s in _SEPARATORS if s != SPACES and counts[s] >= max(1, 0.8 * marks)]
    if candidates == [","] and counts[SPACES] >= marks and _only_decimal_commas(lines[-5:]):
        return SPACES
    if len(candidates) < 2:
        return candidates[0] if candidates else ","

    from clevercsv import Detector

    lines = [line for line in lines if any(separator in line for separator in candidates)]
    sample = "\n".join(lines[: max(2, _SAMPLE_CHARACTERS // max(map(len, lines)))])
    dialect = Detector().detect(sample, delimiters=candidates)
    return str(dialect.delimiter) if dialect and dialect.delimiter in candidates else candidates[0]
