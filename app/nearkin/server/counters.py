"""Named counts that any worker can add up over all workers.

prometheus_client's own mode for several processes fails for good once its folder is cleaned.
Here each worker has a file of names, and one of counts that is mapped into its memory.
"""

import os
import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from nearkin.server.runtime.shared_folder import is_usable, mapped_copy

Name = tuple[str, ...]

_FIRST_SIZE = 1024
_NAMES = msgspec.json.Decoder(Name)


class Counters:
    """A worker that has ended still counts, so that no total ever falls."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder and folder / f"{os.urandom(8).hex()}.counts"
        self._places: dict[Name, int] = {}
        self._counts: Any = np.zeros(_FIRST_SIZE).data  # A memoryview is quicker to add to.
        self._others: dict[Path, dict[Name, float]] = {}  # As last read, should their files go.
        self._lock = threading.Lock()
        self.share()

    def add(self, name: Name, amount: float = 1) -> None:
        self.add_each([(name, amount)])

    def add_each(self, amounts: Iterable[tuple[Name, float]]) -> None:
        with self._lock:
            for name, amount in amounts:
                place = self._places.get(name)
                if place is None:
                    place = self._add_name(name)
                self._counts[place] += amount

    def share(self) -> None:
        """Again, if the folder was cleaned."""
        with self._lock:
            path = self._path
            if (
                path
                and not (path.exists() and _names_file(path).exists())
                and is_usable(path.parent)
            ):
                self._move_to(np.asarray(self._counts))
                with suppress(OSError):
                    _names_file(path).write_bytes(_lines(list(self._places)))

    def totals(self) -> Counter[Name]:
        with self._lock:
            totals = Counter(dict(zip(self._places, self._counts.tolist(), strict=False)))
        for path in self._path.parent.glob("[!.]*.counts") if self._path else ():
            if path != self._path:
                with suppress(OSError):  # It is just being made or removed.
                    whole_lines = _names_file(path).read_bytes().rpartition(b"\n")[0]
                    names = _NAMES.decode_lines(whole_lines)
                    self._others[path] = dict(zip(names, np.fromfile(path).tolist(), strict=False))
        for counts in list(self._others.values()):
            totals.update(counts)
        return totals

    def _add_name(self, name: Name) -> int:
        place = self._places[name] = len(self._places)
        if place == len(self._counts):
            self._move_to(np.concatenate([self._counts, np.zeros(place)]))
        if self._path:
            # Never created here: a file without the earlier names would misname every count.
            with suppress(OSError), _names_file(self._path).open("r+b") as file:
                file.seek(0, os.SEEK_END)
                file.write(_lines([name]))
        return place

    def _move_to(self, counts: Any) -> None:
        self._counts = (mapped_copy(counts, self._path) if self._path else counts).data


def _names_file(counts_file: Path) -> Path:
    return counts_file.with_suffix(".names")


def _lines(names: list[Name]) -> bytes:
    return msgspec.json.Encoder().encode_lines(names)
