"""Matching the names that people type to the columns of a table or data frame."""

import unicodedata
from bisect import bisect
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cached_property

from nearkin.errors import TableError, did_you_mean, shorten

_COMPARED = 32  # The names around a misspelt one, in each of two alphabetical orders.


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


class SimilarNames:
    """Suggestions for a misspelt name, at a cost that does not grow with the number of names."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names

    def hint(self, name: str, taken: Container[str]) -> str:
        """A sentence to append. It names one that is not `taken`, if any is left."""
        near: dict[str, None] = {}
        for key, ordered in self._orders:
            at = bisect(ordered, key(shorten(name)), key=key)
            start = max(0, min(at - _COMPARED // 2, len(ordered) - _COMPARED))
            near |= dict.fromkeys(ordered[start : start + _COMPARED])
        return did_you_mean(name, [each for each in near if each not in taken] or near)

    @cached_property
    def _orders(self) -> list[tuple[Callable[[str], str], list[str]]]:
        """A slip near the start leaves a name beside its original when both are read backwards."""
        return [(key, sorted(self._names, key=key)) for key in (name_key, _backwards)]


def _backwards(name: str) -> str:
    return name_key(name)[::-1]


def _positions(names: Iterable[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        if name:
            positions.setdefault(name, []).append(position)
    return positions
