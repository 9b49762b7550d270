"""Matching the names that people type to a table's columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property

from nearkin.errors import TableError, shorten

_NUMBERED = re.compile(r"c[1-9]\d*")


def name_key(name: str) -> str:
    """Names with the same key mean one column: case, spaces and underscores do not count."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def numbered(width: int) -> list[str]:
    return [f"c{position}" for position in range(1, width + 1)]


def are_numbered(names: Sequence[str]) -> bool:
    """Whether these are the names given to a file without a header."""
    return bool(names) and all(map(_NUMBERED.fullmatch, names))


def listing(names: Iterable[str], most: int = 40) -> str:
    quoted = [f"'{shorten(name)}'" for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


class NameIndex:
    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._exact = _positions(names)

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        return _positions(map(name_key, self._names))

    def find(self, name: str) -> int | None:
        """The position of a column. An exact match wins, so `T` and `t` can both be columns."""
        found = self._exact.get(name) or self._loose.get(name_key(name))
        if found and len(found) > 1:
            raise TableError(
                f"Columns {found[0] + 1} and {found[1] + 1} are both named '{shorten(name)}'. Rename or remove one."
            )
        return found[0] if found else None


def _positions(names: Iterable[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        if name:
            positions.setdefault(name, []).append(position)
    return positions
