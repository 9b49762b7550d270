"""A table inside gzip or zip."""

import gzip
import io
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, BinaryIO, cast

from nearkin.errors import TableError, listing

GZIP = b"\x1f\x8b"
ZIP = b"PK\x03\x04"

_MOST_RATIO = 200  # Tables shrink about ten times.
_LEAST_LIMIT = 200_000_000
_BLOCK = 2**20
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
# The last three are for a cut stream, a password, and an unknown method.
_DAMAGE = zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError


@contextmanager
def unpacked(file: BinaryIO) -> Iterator[BinaryIO]:
    """What an archive holds, in a nameless temporary file. Any other file is itself."""
    limit = max(_LEAST_LIMIT, _MOST_RATIO * file.seek(0, io.SEEK_END))
    with damage_reported():
        inner = _inner(file)
    if inner is None:
        file.seek(0)
        yield file
        return
    with inner, tempfile.TemporaryFile() as copy:
        with damage_reported():
            while block := inner.read(_BLOCK):
                if copy.write(block) and copy.tell() > limit:
                    raise TableError(
                        f"The archive unpacks to more than the limit of {_MOST_RATIO} times its "
                        "size. Unpack it first."
                    )
        copy.seek(0)
        yield cast(BinaryIO, copy)


def _inner(file: BinaryIO) -> IO[bytes] | None:
    file.seek(0)
    start = file.read(len(ZIP))
    file.seek(0)
    if start.startswith(GZIP):
        return cast(IO[bytes], gzip.GzipFile(fileobj=file))
    if start != ZIP:
        return None
    archive = zipfile.ZipFile(file)
    if _WORKBOOK_PARTS.intersection(archive.namelist()):
        return None
    names = list(filter(_is_users_file, archive.namelist()))
    if len(names) != 1:
        held = listing(names, 5) or "no file"
        raise TableError(f"The zip archive holds {held}. Unpack it, and name the one table.")
    return archive.open(names[0])


def _is_users_file(name: str) -> bool:
    """Not a folder, nor one of the hidden files that macOS adds."""
    return not name.endswith("/") and not PurePosixPath(name).name.startswith(".")


@contextmanager
def damage_reported() -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        raise TableError(
            "The archive or workbook is damaged or incomplete, or has a password. Copy it again."
        ) from None
    except OSError as error:
        raise TableError(f"Cannot unpack the archive: {error.strerror}.") from None
