"""Writing a file so that readers see the old one or the whole new one, never a part."""

import glob
import os
import re
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from nearkin.errors import SettingsError

_DESCRIPTOR = re.compile(r"/dev/std(?:out|err)|/(?:dev|proc/\w+)/fd/\d+")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """The file is readable by its owner alone, because it may hold patient records."""
    try:
        if is_stream(path):
            with path.open("ab") as stream:
                yield stream
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(".part", f".{path.name[:100]}.", path.parent)
        try:
            with _signals_as_exit(), open(descriptor, "wb") as file:  # noqa: PTH123
                yield file
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise SettingsError(f"Cannot write {path}: {error.strerror}.") from None


def drafts_of(path: Path) -> list[Path]:
    """What `replacing` left behind when it was killed. A name of `*` means any file."""
    path = path.resolve()
    name = "*" if path.name == "*" else glob.escape(path.name[:100])
    return list(path.parent.glob(f".{name}.*.part"))


def is_stream(path: Path) -> bool:
    """A pipe, a device, or a name for an open file such as /dev/stdout. None may be replaced."""
    names_a_descriptor = _DESCRIPTOR.fullmatch(os.path.abspath(path))  # noqa: PTH100 - Unresolved.
    return bool(names_a_descriptor) or (path.exists() and not path.is_file())


@contextmanager
def _signals_as_exit() -> Iterator[None]:
    """By default these end the process on the spot, which would leave the draft behind."""
    with ExitStack() as stack:
        for name in "SIGTERM", "SIGHUP", "SIGQUIT":
            number = getattr(signal, name, None)
            is_ours = threading.current_thread() is threading.main_thread()
            # Under nohup, SIGHUP stays ignored.
            if is_ours and number and signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, lambda received, _: sys.exit(128 + received))
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield
