"""The counts of recent records, in a ring of slots for each model and worker.

With several workers a ring is a file in their shared folder, mapped into memory. So counting
takes no lock and no system call, and any worker can add up the rings of all.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from nearkin.arrays import Ints
from nearkin.evaluation.drift import Drift
from nearkin.model.model import Model
from nearkin.server.runtime.registry import Registry
from nearkin.server.runtime.shared_folder import mapped_copy
from nearkin.server.settings import Settings

_SLOTS = 10  # Full ones in a window. One more is being filled.
_OPENED = 0  # A slot's first number is the time, and the rest are its counts.


class _Ring:
    def __init__(self, model: Model, settings: Settings, folder: Path | None) -> None:
        self.version = model.version
        self.slots: Ints = np.zeros((_SLOTS + 1, 1 + model.drift_meter.size), np.int64)
        self.path = folder and folder / f"{_prefix(model)}{os.getpid()}"
        self._slot_rows = settings.drift_rows / _SLOTS
        self._slot_seconds = settings.drift_hours * 3600 / _SLOTS
        self._at = 0
        self._counts = self.slots[0, 1:]
        self._closes = 0.0
        self.share()

    def share(self) -> None:
        """Again, if the folder was cleaned."""
        if self.path and not self.path.exists():
            self.slots = mapped_copy(self.slots, self.path)
            self._counts = self.slots[self._at, 1:]

    def counts(self) -> Ints:
        """Those of the slot that is being filled."""
        now = time.time()
        if self._counts[-1] >= self._slot_rows or now >= self._closes:
            self._at = (self._at + 1) % len(self.slots)
            self.slots[self._at] = 0
            self.slots[self._at, _OPENED] = now * 1e6
            self._counts = self.slots[self._at, 1:]
            self._closes = now + self._slot_seconds
        return self._counts

    def close(self) -> None:
        if self.path:
            self.path.unlink(missing_ok=True)


class LiveDrift:
    """One for each worker. A new version of a model starts from nothing."""

    def __init__(self, settings: Settings, registry: Registry) -> None:
        self._settings = settings
        self._registry = registry
        self._rings: dict[str, _Ring] = {}

    def slot(self, model: Model) -> Ints:
        """Where to count one request. It is never split, since its rows may be sorted."""
        ring = self._rings.get(model.name)
        if ring is None or ring.version != model.version:
            if self._registry.models.get(model.name) is not model:  # It has just been replaced.
                return model.drift_meter.no_counts()
            self.tidy()
            ring = self._rings[model.name] = _Ring(model, self._settings, self._registry.shared)
        return ring.counts()

    def drift(self, model: Model) -> Drift:
        """Of the newest slots that fill the window."""
        slots = self._slots(model)
        oldest = (time.time() - self._settings.drift_hours * 3600) * 1e6
        slots = slots[slots[:, _OPENED] > oldest]
        slots = slots[np.argsort(-slots[:, _OPENED])]
        newer_rows = slots[:, -1].cumsum() - slots[:, -1]
        counts = slots[newer_rows < self._settings.drift_rows, 1:].sum(axis=0)
        return model.drift_meter.judge(counts)

    def tidy(self) -> None:
        served = self._registry.models
        for name, ring in list(self._rings.items()):
            if name in served and served[name].version == ring.version:
                ring.share()
            else:
                self._rings.pop(name).close()

    def _slots(self, model: Model) -> Ints:
        width = 1 + model.drift_meter.size
        own = self._rings.get(model.name)
        own = own if own and own.version == model.version else None
        parts = [own.slots if own else np.zeros((0, width), np.int64)]
        folder = self._registry.shared
        for path in folder.glob(f"{_prefix(model)}*") if folder else ():
            if own is None or path != own.path:
                with suppress(OSError, ValueError):  # It is just being made or removed.
                    parts.append(np.fromfile(path, np.int64).reshape(_SLOTS + 1, width))
        return np.concatenate(parts)


def _prefix(model: Model) -> str:
    return f"drift {model.name} {model.version} "
