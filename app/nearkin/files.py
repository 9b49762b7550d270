"""Writing a file so that readers see the old one or the whole new one, never a part."""

import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from nearkin.errors import SettingsError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """The file is readable by its owner alone, because it may hold patient records."""
    try:
        if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
            with path.open("wb") as stream:
                yield stream
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(".part", f".{path.name[:100]}.", path.parent)
        try:
            with _sigterm_as_exit(), open(descriptor, "wb") as file:  # noqa: PTH123
                yield file
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise SettingsError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def _sigterm_as_exit() -> Iterator[None]:
    """By default SIGTERM ends the process on the spot, which would leave the draft behind."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield
