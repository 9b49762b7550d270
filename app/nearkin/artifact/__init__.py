"""Model files: a joblib dump of built-in types only, which opens without running any code."""

import hashlib
import io
import os
import pickle
import re
from pathlib import Path
from typing import Any, NoReturn

import msgspec
import numpy as np

from nearkin.errors import ArtifactError, SettingsError, did_you_mean, shorten
from nearkin.files import replacing
from nearkin.model.fitted import Fitted, Provenance
from nearkin.model.model import Model

FORMAT = "nearkin"
FORMAT_VERSION = 1
SUFFIX = ".joblib"

_NAME = re.compile(r"\w[\w.-]{0,99}")


def is_model_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def model_path(folder: Path, name: str) -> Path:
    if not is_model_name(name):
        raise SettingsError(
            f"'{shorten(name)}' cannot name a model, because the name goes into URLs. "
            "Use letters, digits, '_', '-' and '.'."
        )
    return folder / f"{name}{SUFFIX}"


def model_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob(f"*{SUFFIX}") if not path.name.startswith("."))


def locate(model: str, folder: Path) -> Path:
    """The file that a user means by a model's name or path."""
    by_name = {path.stem: path for path in model_files(folder)}
    if model in by_name:
        return by_name[model]
    if model.endswith(SUFFIX) or Path(model).exists():
        return Path(model)
    advice = did_you_mean(model, by_name) or " Make one with `nearkin train`."
    raise ArtifactError(f"There is no model '{shorten(model)}' in {folder}.{advice}")


def save(fitted: Fitted, provenance: Provenance, path: Path) -> str:
    """Returns the model's version."""
    import joblib

    content, origin = _to_builtins(fitted), _to_builtins(provenance)
    version, checksum = _digests(content, origin)
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "checksum": checksum,
        "provenance": origin,
        "model": content,
    }
    with replacing(path) as file:
        joblib.dump(document, file, protocol=4)
    return version


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model file. The model takes its name from the file."""
    return parse(read(Path(path)), Path(path))


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ArtifactError(f"Cannot read {path}: {error.strerror}.") from None


def parse(content: bytes, path: Path) -> Model:
    document = _unpickle(content, path)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ArtifactError(f"{path} is not a nearkin model. Make one with `nearkin train`.")
    found = document.get("format_version")
    if isinstance(found, int) and found > FORMAT_VERSION:
        raise ArtifactError(
            f"{path} has a newer format ({found}) than this nearkin reads ({FORMAT_VERSION}). Upgrade nearkin."
        )
    try:
        version, checksum = _digests(document["model"], document["provenance"])
        if found != FORMAT_VERSION or checksum != document["checksum"]:
            raise ValueError
        fitted = msgspec.convert(document.pop("model"), Fitted, dec_hook=_array)
        provenance = msgspec.convert(document["provenance"], Provenance)
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
        raise ArtifactError(
            f"{path} was altered or damaged: it fails its checksum. Copy it again, or train it again."
        ) from None
    return Model(fitted, provenance, path.stem, version)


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
            f"{path} is truncated, damaged or not a nearkin model. Copy it again, or train it again."
        ) from None


def _digests(content: Any, origin: Any) -> tuple[str, str]:
    digest = hashlib.sha256(msgspec.msgpack.encode(content))
    version = digest.hexdigest()[:8]
    digest.update(msgspec.msgpack.encode(origin))
    return version, digest.hexdigest()


def _to_builtins(value: Any) -> Any:
    def plain(array: Any) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        dtype = "<i8" if array.dtype.kind == "i" else "<f8"
        return {"dtype": dtype, "shape": list(array.shape), "data": array.astype(dtype, copy=False).tobytes()}

    return msgspec.to_builtins(value, builtin_types=[bytes], enc_hook=plain)


def _array(_: Any, stored: dict[str, Any]) -> Any:
    dtype = {"<i8": np.int64, "<f8": np.float64}[stored["dtype"]]
    return np.frombuffer(stored["data"], stored["dtype"]).astype(dtype).reshape(stored["shape"])
