"""Which of `.` and `,` separates decimals in each column, for numbers such as `1,234`."""

import re
from collections.abc import Sequence

from nearkin.schema.notation import Separators
from nearkin.tables.formats.source import Row

_OTHER = {".": ",", ",": "."}
# A number may have a limit, a currency or a unit around it.
_BEFORE = r"^[ <>=≤≥+\u2212$€£¥₹-]*"
_AFTER = r" *(?:[%+$€£¥₹°]|[^\W\d])?[^\d\n]{0,15}$"
_LEADING_GROUP = r"[1-9]\d{0,2}"
_CHOICES = re.compile(r"\d\d?(?:, ?\d\d?)*")


def _decimal_proof(separator: str) -> re.Pattern[str]:
    """Matches a line such as `2,5` or `1234,567`, but not `1,234`."""
    ambiguous = rf"{_LEADING_GROUP}[{separator}]\d{{3}}{_AFTER}"
    decimal = rf"\d*[{separator}]\d+(?:[eE][+-]?\d+)?{_AFTER}"
    return re.compile(rf"{_BEFORE}(?!{ambiguous}){decimal}", re.MULTILINE)


def _thousands_proof(separator: str) -> re.Pattern[str]:
    """Matches a line such as `1,234,567` or `1,234.5`."""
    group = rf"[{separator}]\d{{3}}"
    fraction = rf"[{_OTHER[separator]}]\d+"
    number = rf"{_LEADING_GROUP}(?:{group})+(?:{group}|{fraction})"
    return re.compile(rf"{_BEFORE}{number}{_AFTER}", re.MULTILINE)


_DECIMAL_PROOF = {separator: _decimal_proof(separator) for separator in _OTHER}
_THOUSANDS_PROOF = {separator: _thousands_proof(separator) for separator in _OTHER}


def stated_separators(decimal: str) -> Separators:
    """From --decimal."""
    return Separators(decimal, _OTHER[decimal])


def find_separators(sample: Sequence[Row], width: int, delimiter: str) -> list[Separators]:
    """By column, from the text in a table's first rows. Stored numbers prove nothing.

    A column that proves nothing follows the rest of the table for its decimals. It has a thousands
    separator only between commas, since a file with decimal commas would have used semicolons.
    """
    texts = [_lines_of_text(column) for column in zip(*sample, strict=True)]
    if not any("," in text for text in texts):
        return [Separators()] * width
    proven = list(map(_proven, texts))
    decimals = {each.decimal for each in proven if each}
    usual = Separators("," if decimals == {","} else ".")
    if delimiter == "," and "," not in decimals:
        usual = stated_separators(".")
    return [each or usual for each in proven]


def are_choices(texts: Sequence[str]) -> bool:
    """Whether `1,2` lists the boxes that were ticked, as a survey exports them.

    The parts of such a list differ, and turn up alone too. So do those of halves, as in `1,5`.
    """
    numbered = [text for text in texts if _has_digit(text)]
    if not all(map(_CHOICES.fullmatch, numbered)):
        return False
    lists = [list(map(int, text.split(","))) for text in numbered if "," in text]
    if any(len(parts) > 2 for parts in lists):
        return True
    if all(second == 5 for _, second in lists) or any(
        second in (0, first) for first, second in lists
    ):
        return False
    choices = {part for parts in lists for part in parts}
    alone = choices.intersection(int(text) for text in numbered if "," not in text)
    rise = all(first < second for first, second in lists)
    return alone == choices or (rise and 2 * len(alone) > len(choices))


def _lines_of_text(cells: Sequence[object]) -> str:
    return "\n".join([cell for cell in cells if isinstance(cell, str)])


def _proven(text: str) -> Separators | None:
    if "," in text and are_choices(list(set(text.split("\n")))):
        return None
    decimals = set()
    thousands = ""
    for separator in _OTHER:
        if separator not in text:
            continue
        if _DECIMAL_PROOF[separator].search(text):
            decimals.add(separator)
        elif _THOUSANDS_PROOF[separator].search(text):
            thousands = separator
            decimals.add(_OTHER[separator])
    return Separators(decimals.pop(), thousands) if len(decimals) == 1 else None


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
