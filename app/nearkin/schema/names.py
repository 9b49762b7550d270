"""Matching the names that people type to the columns of a table or data frame."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property

from nearkin.errors import TableError, shorten


def name_key(name: str) -> str:
    """Names with the same key mean one column: case, spaces and underscores do not count."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(folded.replace("_", " ").split())


class NameIndex:
    """The positions of columns. An exact match wins, so `T` and `t` can both be columns."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = columns
        self._exact = _positions(columns)

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        return _positions(map(name_key, self._columns))

    def find(self, name: str) -> int | None:
        """Refuses a name that two columns share."""
        found = self._exact.get(name) or self._loose.get(name_key(name))
        if found and len(found) > 1:
            raise TableError(
                f"Columns {found[0] + 1} and {found[1] + 1} are both named '{shorten(name)}'. "
                "Rename or remove one."
            )
        return found[0] if found else None

    def find_all(self, names: Sequence[str]) -> dict[str, int]:
        """The names that have a column. One that is exactly another's does not serve twice."""
        wanted = set(names)
        found = {}
        for name in names:
            position = self.find(name)
            if position is None:
                continue
            column = self._columns[position]
            if column == name or column not in wanted:
                found[name] = position
        return found


def _positions(names: Iterable[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        if name:
            positions.setdefault(name, []).append(position)
    return positions
