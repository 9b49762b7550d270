"""Replacing a model's file so that it can be undone.

`NAME.versions/` lies beside `NAME.joblib`, and holds the earlier files under rising numbers. Each
step is one rename, and the model's own file is never absent, so a kill at any point loses nothing.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from nearkin.artifact import storage
from nearkin.artifact.folder import SUFFIX
from nearkin.artifact.storage import Opened
from nearkin.errors import ArtifactError, SettingsError, TrainingError, shorten
from nearkin.evaluation.skill import skill
from nearkin.files import drafts_of, is_stream, replacing
from nearkin.model.fitted import Fitted

KEPT = 3

_UNDONE = "undone"  # The file that the last rollback took out of service.
_NUMBERED = re.compile(r"[0-9]+")
# In standard errors. With room between them, chance cannot block the retraining of a weak model.
GUESSING_BELOW = 2.4
_WORKING_FROM = 2.8
_WAITING_SECONDS = 1


class Replacement(NamedTuple):
    """`before` is None if there was no file that opens."""

    before: Opened | None
    after: Opened
    can_be_undone: bool = False


class Versions:
    """One model's file and its earlier versions. Whoever changes either must hold the lock."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.folder = path.resolve().with_suffix(".versions")

    @contextmanager
    def locked(self, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
        """The system frees the lock of a process that dies."""
        if not self.folder.exists():
            storage.read(self._path)  # A mistyped name must not leave a folder behind.
        lock = FileLock(self.folder / "lock")
        try:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            while not lock.is_locked:
                with suppress(Timeout):
                    lock.acquire(_WAITING_SECONDS)
                    break
                waiting()
        except OSError as error:
            raise SettingsError(f"Cannot write {self.folder}: {error.strerror}.") from None
        try:
            # What a killed process was writing, which may hold records.
            for draft in *drafts_of(self._path), *drafts_of(self.folder / "*"):
                draft.unlink(missing_ok=True)
            yield
        finally:
            lock.release()

    def current(self) -> Opened:
        return storage.open_file(self._path)

    def save(self, fitted: Fitted, *, force: bool = False) -> Replacement:
        """Write a newly trained model, whether or not there is one of its name."""
        if is_stream(self._path) or not (self._path.exists() or self.folder.exists()):
            return Replacement(None, Opened(fitted, storage.save(fitted, self._path)))
        with self.locked():
            before = _opened(self._path)
            if before and not force:
                self.check_replacement(before, fitted)
            return self.replace(before, fitted)

    def check_replacement(self, before: Opened, fitted: Fitted) -> None:
        if _skill(fitted) < GUESSING_BELOW and _skill(before.fitted) >= _WORKING_FROM:
            raise TrainingError(
                f"The new model did no better than guessing in cross-validation, and version "
                f"{before.version} did, so {self._path} is unchanged. Check that the outcomes "
                "belong to their rows, or pass --force."
            )

    def replace(self, before: Opened | None, fitted: Fitted, *, keep: bool = True) -> Replacement:
        keep = keep and self._path.exists()
        if keep and before and before.version == storage.version_of(fitted):
            keep = False
        if keep:
            self._keep_current()
        version = storage.save(fitted, self._path)
        self._prune()
        return Replacement(before, Opened(fitted, version), can_be_undone=keep)

    def roll_back(self, version: str | None = None) -> Replacement:
        """To the latest earlier version, or to any kept one."""
        with self.locked():
            before = _opened(self._path)
            path, after = self._find(version, before)
            if version and self._path.exists():
                self._keep_current()
            elif self._path.exists():
                _copy(self._path, self.folder / f"{_UNDONE}{SUFFIX}")
            _copy(path, self._path)
            path.unlink()
            self._prune()
            return Replacement(before, after)

    def opened_kept(self) -> Iterator[Opened]:
        """Any undone one, and then the latest first."""
        return filter(None, map(_opened, self._kept()))

    def delete_kept(self) -> int:
        """Returns how many there were."""
        paths = self._kept()
        for path in paths:
            path.unlink()
        return len(paths)

    def _find(self, version: str | None, current: Opened | None) -> tuple[Path, Opened]:
        for path in self._kept() if version else self._earlier():
            found = _opened(path)
            if found and current and found.version == current.version:
                path.unlink()  # A kill can leave a copy of the current file.
            elif found and version in (None, found.version):
                return path, found
        wanted = f"other version '{shorten(version)}'" if version else "earlier version"
        raise ArtifactError(f"No {wanted} of {self._path} is kept, so it is unchanged.")

    def _kept(self) -> list[Path]:
        return [*self.folder.glob(f"{_UNDONE}{SUFFIX}"), *self._earlier()]

    def _earlier(self) -> list[Path]:
        paths = [path for path in self.folder.glob(f"*{SUFFIX}") if _NUMBERED.fullmatch(path.stem)]
        return sorted(paths, key=lambda path: -int(path.stem))

    def _keep_current(self) -> None:
        earlier = self._earlier()
        if earlier and storage.read(earlier[0]) == storage.read(self._path):
            return  # A killed process got this far.
        number = int(earlier[0].stem) + 1 if earlier else 1
        _copy(self._path, self.folder / f"{number}{SUFFIX}")

    def _prune(self) -> None:
        for path in self._earlier()[KEPT:]:
            path.unlink()


def _skill(fitted: Fitted) -> float:
    return skill(fitted.validation, fitted.dataset.outcomes)


def _opened(path: Path) -> Opened | None:
    try:
        return storage.open_file(path)
    except ArtifactError:
        return None


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as file:
        file.write(storage.read(source))
