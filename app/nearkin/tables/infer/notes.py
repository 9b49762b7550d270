"""One line for each thing that was inferred of some columns, with the option that overrides it."""

from collections import defaultdict

from nearkin.errors import listing

_NAMES_SHOWN = 10
_LINES = {
    "codes": "Read {names} as categories, since each {detail}. --numeric reads numbers.",
    "decimal commas": "In {names}, ',' separates decimals. --categorical reads 1,2 as a list.",
    "full stops": "In {names}, some names differ only by a full stop at the end, and stay apart.",
    "limits": "In {names}, a value such as <5 or 75+ is read as that limit. "
    "--categorical keeps the text.",
    "merged": "In {names}, spellings of one word, or of yes or no, were merged.",
    "missing codes": "In {names}, read {detail} as not measured, for lying far from the other "
    "values. --numeric keeps every number.",
    "mixed": "Read {names} as categories, for mixing numbers and words. "
    "--missing names a word that means not measured.",
    "ordered": "Read {names} as ordered. --ordered gives another order, and --categorical none.",
    "pooled": "In {names}, the rare categories count as one. --ignore leaves a column out.",
    "thousands": "In {names}, '{detail}' separates thousands. "
    "If it separates decimals, pass --decimal '{detail}'.",
    "unit": "Read {names} as numbers in {detail}. --categorical keeps the text.",
}


class ColumnNotes:
    """Columns with the same finding share a line."""

    def __init__(self) -> None:
        self._names: dict[tuple[str, str], list[str]] = defaultdict(list)

    def add(self, finding: str, column: str, detail: str = "") -> None:
        self._names[finding, detail].append(column)

    def lines(self) -> list[str]:
        return [
            _LINES[finding].format(names=listing(names, _NAMES_SHOWN), detail=detail)
            for (finding, detail), names in self._names.items()
        ]
