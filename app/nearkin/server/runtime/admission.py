"""Reading request bodies within limits, and keeping large work off the event loop."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request

from nearkin.errors import LimitError
from nearkin.server.errors import Refused
from nearkin.server.observer import HEADERS
from nearkin.server.runtime.content_coding import check_coding, check_size, unpack
from nearkin.server.settings import Settings

Result = TypeVar("Result")

_SMALL_BODY = 4096
_LEAST_CHARGE = 256 * 1024  # So that the number of waiting requests is bounded too.
_STALLED_SECONDS = 1
_MOST_THREADS = 4


@dataclass(eq=False)
class _Upload:
    deadline: asyncio.Timeout
    charge: int = 0  # Bytes.
    heard_at: float = math.inf  # While more is awaited.


class AdmissionControl:
    """Charges large work by the bytes that have arrived, and refuses what would pass a budget."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._small_body = min(_SMALL_BODY, settings.max_body_bytes)
        self._charged: set[_Upload] = set()

    async def run(
        self,
        request: Request,
        work: Callable[[bytes], Result],
        if_small: Callable[[bytes], Awaitable[Result]] | None = None,
    ) -> Result:
        """Call `work` on the body, on a thread. For a small body, `if_small` runs here instead."""
        coding = request.scope[HEADERS].get(b"content-encoding", b"").lower()
        if coding:
            check_coding(coding)
        part, more = await _receive(request) if if_small else (b"", True)
        if if_small and not more and (small := self._small(part, coding)) is not None:
            return await if_small(small)

        # One record sent in pieces is not large work, and must not be turned away.
        free_bytes = self._small_body if if_small else -1
        upload = _Upload(asyncio.timeout(self._settings.upload_seconds))
        try:
            body = await self._read(request, upload, part, more, free_bytes)
            if if_small and (small := self._small(body, coding)) is not None:
                return await if_small(small)
            self._charge(upload, max(len(body), _LEAST_CHARGE))
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._threads, self._work_on, work, body, coding)
        finally:
            self._charged.discard(upload)

    def _small(self, body: bytes, coding: bytes) -> bytes | None:
        """The body unpacked, unless it is large in either form."""
        if len(body) > self._small_body:
            return None
        try:
            return unpack(body, coding, self._small_body) if coding else body
        except LimitError:
            return None

    async def _read(
        self, request: Request, upload: _Upload, part: bytes, more: bool, free_bytes: int
    ) -> bytes:
        declared = int(request.scope[HEADERS].get(b"content-length", b"").lstrip(b"0") or 0)
        check_size(declared, self._settings.max_body_bytes)
        if declared > free_bytes:
            self._find_room(upload, declared)  # Before the client has sent it in vain.
        parts = [part]
        size = len(part)
        try:
            async with upload.deadline:
                while True:
                    check_size(size, self._settings.max_body_bytes)
                    if size > max(free_bytes, 0):
                        self._charge(upload, size)
                    if not more:
                        break
                    upload.heard_at = time.monotonic()
                    part, more = await _receive(request)
                    parts.append(part)
                    size += len(part)
        except TimeoutError:
            seconds = self._settings.upload_seconds
            message = f"The body stalled, or did not arrive within {seconds:g} seconds."
            raise Refused(408, message) from None
        upload.heard_at = math.inf
        return b"".join(parts)

    def _work_on(self, work: Callable[[bytes], Result], body: bytes, coding: bytes) -> Result:
        return work(unpack(body, coding, self._settings.max_body_bytes) if coding else body)

    def _charge(self, upload: _Upload, size: int) -> None:
        if size > upload.charge:
            self._find_room(upload, size)
            upload.charge = size
            self._charged.add(upload)

    def _find_room(self, upload: _Upload, size: int) -> None:
        """Stalled uploads give way. One that is alone is always admitted."""
        if self._has_room(upload, size):
            return
        stalled_since = time.monotonic() - _STALLED_SECONDS
        for other in self._charged - {upload}:
            if other.heard_at < stalled_since and not other.deadline.expired():
                other.deadline.reschedule(0)
                self._charged.remove(other)
        if not self._has_room(upload, size):
            message = "Too much large work is waiting. Try again shortly."
            raise Refused(503, message, headers={"Retry-After": "1"})

    def _has_room(self, upload: _Upload, size: int) -> bool:
        others = sum(other.charge for other in self._charged if other is not upload)
        return not others or others + size <= self._settings.max_waiting_bytes

    @cached_property
    def _threads(self) -> ThreadPoolExecutor:
        from nearkin.parallel import job_count  # Late, to keep joblib out of the server's start.

        # One parses while the others search. More would only make the loop wait for the GIL.
        return ThreadPoolExecutor(min(job_count(-1) + 1, _MOST_THREADS), "nearkin")


async def _receive(request: Request) -> tuple[bytes, bool]:
    """A part of the body, and whether more follows."""
    message = await request.receive()
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    return message.get("body", b""), message.get("more_body", False)
