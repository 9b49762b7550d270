"""The audit log: a line of JSON for each answered request, with no feature value and no record."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec
from starlette.types import Scope

from nearkin.errors import SettingsError
from nearkin.model.answers import Answer
from nearkin.model.model import Model
from nearkin.model.replies import Classification, Neighbourhood, RefusedRow
from nearkin.server.access import Access
from nearkin.server.errors import Refused
from nearkin.server.logs import REQUEST_ID, logger
from nearkin.server.security import ACCESS

_OWNER_ONLY = 0o600

Reply = Answer | Neighbourhood | RefusedRow


class _Entry(msgspec.Struct, omit_defaults=True, kw_only=True, gc=False):
    """One record's answer. Messages are left out, since some hold ranges and line numbers."""

    prediction: str | float | None = None
    probabilities: dict[str, float] | None = None
    prediction_set: list[str] | None = None
    interval: list[float | None] | None = None
    neighbors: int | None = None  # How many were shown. Their ids could not be erased from a log.
    refused: list[str] | None = None
    warnings: list[str]


class _Line(msgspec.Struct, kw_only=True):
    time: str
    request_id: str
    key: Literal["api", "predict"] | None
    route: str
    model: str
    version: str
    answers: list[msgspec.Raw]


class AuditLog:
    """Each line opens the file anew and is appended whole, which suits rotation and workers."""

    def __init__(self, path: Path, *, has_keys: bool) -> None:
        self._path = path
        self._has_keys = has_keys

    def check(self) -> None:
        try:
            self._append(b"")
        except OSError as error:
            message = f"Cannot write the audit log {self._path}: {error.strerror}."
            raise SettingsError(message) from None

    def write(self, scope: Scope, model: Model, answers: list[msgspec.Raw]) -> None:
        """Before the reply. If this fails there is none, so no answer ever goes unrecorded."""
        key: Literal["api", "predict"] = "api" if scope[ACCESS] is Access.FULL else "predict"
        line = _Line(
            time=datetime.now(UTC).isoformat(timespec="milliseconds"),
            request_id=scope[REQUEST_ID].decode(),
            key=key if self._has_keys else None,
            route=scope["route"].path,
            model=model.name,
            version=model.version,
            answers=list(filter(len, answers)),
        )
        try:
            self._append(msgspec.json.encode(line) + b"\n")
        except OSError as error:
            fields = {"request_id": line.request_id, "cause": error.strerror}
            logger.error("Could not write the audit log", extra={"fields": fields})
            message = "The audit log cannot be written, so no answer is given."
            raise Refused(503, message, headers={"Retry-After": "10"}) from None

    def _append(self, line: bytes) -> None:
        descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, _OWNER_ONLY)
        try:
            mode = os.fstat(descriptor).st_mode
            is_shared = stat.S_IMODE(mode) & ~_OWNER_ONLY  # As logrotate may make it.
            if stat.S_ISREG(mode) and is_shared:
                os.fchmod(descriptor, _OWNER_ONLY)
            _write_whole(descriptor, line)
        finally:
            os.close(descriptor)


def audit_entries(replies: Iterable[Reply]) -> msgspec.Raw:
    """As the items of a JSON array."""
    return msgspec.Raw(msgspec.json.encode(list(map(_entry, replies)))[1:-1])


def _entry(reply: Reply) -> _Entry:
    if isinstance(reply, RefusedRow):
        return _Entry(refused=[problem.type for problem in reply.error.detail], warnings=[])
    codes: list[str] = list(dict.fromkeys(warning.code for warning in reply.warnings))
    if isinstance(reply, Neighbourhood):
        return _Entry(neighbors=len(reply.neighbors), warnings=codes)
    if isinstance(reply, Classification):
        return _Entry(
            prediction=reply.prediction,
            probabilities=reply.probabilities,
            prediction_set=reply.prediction_set,
            warnings=codes,
        )
    return _Entry(prediction=reply.prediction, interval=reply.interval, warnings=codes)


def _write_whole(descriptor: int, line: bytes) -> None:
    """A part that a full disk leaves is taken back, or it would spoil the next line too."""
    written = 0
    try:
        while written < len(line):
            written += os.write(descriptor, line[written:])
    except OSError:
        with suppress(OSError):
            end = os.lseek(descriptor, 0, os.SEEK_CUR)
            if written and end == os.fstat(descriptor).st_size:
                os.ftruncate(descriptor, end - written)
        raise
