"""Reading request bodies within limits, and keeping large work off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request

from nearkin.errors import LimitError
from nearkin.server.responses import Refused
from nearkin.server.settings import Settings

Made = TypeVar("Made")

_SMALL_BODY = 4096
_LEAST_CHARGE = 256 * 1024  # So that the number of waiting requests is bounded too.


class Intake:
    def __init__(self, settings: Settings) -> None:
        self._max_body = settings.max_body_bytes
        self._max_waiting = settings.max_waiting_bytes
        self._upload_seconds = settings.upload_seconds
        self._small_body = min(_SMALL_BODY, settings.max_body_bytes)
        self._waiting = 0

    async def run(self, request: Request, work: Callable[[bytes], Made], quick: bool) -> Made:
        """Call `work` on the body: at once if it is `quick` and the body is small, else on a thread."""
        part, more = await _receive(request) if quick else (b"", True)
        if not more and len(part) <= self._small_body:
            return work(part)

        declared, size, charged = int(request.headers.get("content-length", 0)), len(part), 0
        parts = [part]
        try:
            async with asyncio.timeout(self._upload_seconds):
                while True:
                    # One record sent in pieces is not large work, and must not be turned away because of it.
                    if not quick or max(declared, size) > self._small_body:
                        charged += self._charge(max(declared, size), charged)
                    if not more:
                        break
                    part, more = await _receive(request)
                    parts.append(part)
                    size += len(part)
            body = b"".join(parts)
            del parts
            if quick and size <= self._small_body:
                return work(body)
            return await asyncio.get_running_loop().run_in_executor(self._threads, work, body)
        except TimeoutError:
            raise Refused(408, f"The body did not arrive within {self._upload_seconds:g} seconds.") from None
        finally:
            self._waiting -= charged

    def _charge(self, size: int, charged: int) -> int:
        if size > self._max_body:
            raise LimitError(f"The body is larger than the limit of {self._max_body:,} bytes. Send it in parts.")
        extra = max(size, _LEAST_CHARGE) - charged
        if extra and self._waiting > charged and self._waiting + extra > self._max_waiting:
            raise Refused(503, "Too much large work is waiting. Try again shortly.", headers={"Retry-After": "1"})
        self._waiting += extra
        return extra

    @cached_property
    def _threads(self) -> ThreadPoolExecutor:
        from nearkin.parallel import job_count

        # One thread parses while the others search. More would only make the event loop wait for the GIL.
        return ThreadPoolExecutor(min(job_count(-1) + 1, 4), "nearkin")


async def _receive(request: Request) -> tuple[bytes, bool]:
    message = await request.receive()
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    return message.get("body", b""), message.get("more_body", False)
