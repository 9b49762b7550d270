"""A model file is a joblib dump of built-in types only, which opens without running any code."""

import hashlib
import io
import os
import pickle
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import msgspec

from nearkin.artifact import stored
from nearkin.artifact.mapping import from_stored, to_stored
from nearkin.artifact.migrations import MIGRATIONS
from nearkin.artifact.refit import ready_for_gaps
from nearkin.errors import ArtifactError
from nearkin.files import replacing
from nearkin.model.fitted import Fitted
from nearkin.model.model import Model

FORMAT = "nearkin"
FORMAT_VERSION = 2

_WRONG_CONTENT = (KeyError, IndexError, TypeError, ValueError, OverflowError, RecursionError)
_ADVICE = "Copy it again, or train it again."


class Opened(NamedTuple):
    """A file's content, which is not yet ready to answer."""

    fitted: Fitted
    version: str
    format_version: int = FORMAT_VERSION


class _Digests(NamedTuple):
    version: str  # Of the model alone.
    checksum: str  # Of the model and its provenance.


def save(fitted: Fitted, path: Path) -> str:
    """Returns the model's version."""
    import joblib

    content = _content(fitted)
    digests = _digests(content)
    heading = {"format": FORMAT, "format_version": FORMAT_VERSION, "checksum": digests.checksum}
    with replacing(path) as file:
        joblib.dump(heading | content, file, protocol=4)
    return digests.version


def version_of(fitted: Fitted) -> str:
    """The version that its file would have."""
    return _digests(_content(fitted)).version


def _content(fitted: Fitted) -> Any:
    return msgspec.to_builtins(to_stored(fitted), builtin_types=[bytes])


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model file of this or any earlier release. Nothing in the file is run.

    Parameters
    ----------
    path : str or path
        A file that `nearkin train` wrote. The model takes its name from it.

    Returns
    -------
    Model

    Raises
    ------
    ArtifactError
        If the file cannot be read, or is damaged, foreign or too new.
    """
    return parse(read(Path(path)), Path(path))


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ArtifactError(f"Cannot read {path}: {error.strerror}.") from None


def parse(content: bytes, path: Path) -> Model:
    """`path` gives the model its name, and is named in errors."""
    fitted, version, format_version = _open(content, path)
    if format_version == 1:
        fitted = ready_for_gaps(fitted)
    return Model(fitted, path.stem, version)


def open_file(path: Path) -> Opened:
    return _open(read(path), path)


def _open(content: bytes, path: Path) -> Opened:
    document = _unpickle(content, path)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ArtifactError(f"{path} is not a nearkin model. Make one with `nearkin train`.")
    format_version = _check_format_version(document, path)
    version = _check_checksum(document, path)  # Taken before migrating, so that it never changes.
    try:
        for older in range(format_version, FORMAT_VERSION):
            document = MIGRATIONS[older](document)
        fitted = from_stored(msgspec.convert(document, stored.File))
    except _WRONG_CONTENT:
        raise ArtifactError(
            f"{path} says that it has format {format_version}, but its content does not. {_ADVICE}"
        ) from None
    return Opened(fitted, version, format_version)


def _check_format_version(document: dict[str, Any], path: Path) -> int:
    found = document.get("format_version")
    if not isinstance(found, int):
        raise ArtifactError(f"{path} was altered or damaged: it states no format. {_ADVICE}")
    if found > FORMAT_VERSION:
        raise ArtifactError(
            f"{path} has a newer format ({found}) than this nearkin reads ({FORMAT_VERSION}). "
            "Upgrade nearkin."
        )
    if found < min(MIGRATIONS):
        raise ArtifactError(
            f"{path} has an older format ({found}) than any release of nearkin wrote. "
            "Train it again."
        )
    return found


def _check_checksum(document: dict[str, Any], path: Path) -> str:
    """Returns the model's version."""
    try:
        digests = _digests(document)
        if digests.checksum == document["checksum"]:
            return digests.version
    except _WRONG_CONTENT:
        pass
    raise ArtifactError(f"{path} was altered or damaged: it fails its checksum. {_ADVICE}")


def _digests(document: dict[str, Any]) -> _Digests:
    digest = hashlib.sha256(msgspec.msgpack.encode(document["model"]))
    version = digest.hexdigest()[:8]
    digest.update(msgspec.msgpack.encode(document["provenance"]))
    return _Digests(version, digest.hexdigest())


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise ArtifactError("it holds Python objects, which could run code, and was not opened")


def _unpickle(content: bytes, path: Path) -> Any:
    try:
        return _DataUnpickler(io.BytesIO(content)).load()
    except ArtifactError as error:
        raise ArtifactError(f"{path} is not a nearkin model: {error}.") from None
    except Exception:  # Broken pickles raise nearly every kind.
        raise ArtifactError(
            f"{path} is truncated, damaged or not a nearkin model. {_ADVICE}"
        ) from None
