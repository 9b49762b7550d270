"""The ids that name records: knowing one again in a later file, and rows without one."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence

from nearkin.errors import counted

_ROW_NAME = re.compile(r"row \d+\**")
_WHOLE_NUMBER = re.compile(r"0*([0-9]+)(?:\.0+)?")


def as_stored(ids: Sequence[str], stored: Iterable[str]) -> list[str]:
    """Spreadsheets and data frames turn `000547` into `547` or `547.0`, and it is the same id.

    Where either side has a number in two spellings, they are different ids, and stay as they are.
    """
    known = _spellings(stored)
    respelt = {
        given.pop(): known[number].pop()
        for number, given in _spellings(ids).items()
        if len(given) == len(known[number]) == 1
    }
    return [respelt.get(each, each) for each in ids]


def row_name(number: int, taken: Container[str]) -> str:
    """For a row that came without an id."""
    name = f"row {number}"
    while name in taken:
        name += "*"
    return name


def is_row_name(text: str) -> bool:
    return bool(_ROW_NAME.fullmatch(text))


def unnamed_note(rows: int) -> str:
    return f"Gave {counted(rows, 'row')} without an id a name such as 'row 7'."


def _spellings(ids: Iterable[str]) -> defaultdict[str, set[str]]:
    by_number = defaultdict(set)
    for each in ids:
        if found := _WHOLE_NUMBER.fullmatch(each):
            by_number[found[1]].add(each)
    return by_number
