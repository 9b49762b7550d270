"""Reading request bodies within limits, and keeping large work off the event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request

from nearkin.errors import LimitError
from nearkin.server.errors import Refused
from nearkin.server.settings import Settings

Result = TypeVar("Result")

_SMALL_BODY = 4096
_LEAST_CHARGE = 256 * 1024  # So that the number of waiting requests is bounded too.
_MOST_THREADS = 4


class AdmissionControl:
    """Charges each piece of large work by its body's size, and refuses what would pass a budget."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._small_body = min(_SMALL_BODY, settings.max_body_bytes)
        self._charged = 0  # Bytes, over all requests.

    async def run(
        self,
        request: Request,
        work: Callable[[bytes], Result],
        if_small: Callable[[bytes], Awaitable[Result]] | None = None,
    ) -> Result:
        """Call `work` on the body, on a thread. For a small body, `if_small` runs here instead."""
        part, more = await _receive(request) if if_small else (b"", True)
        if if_small and not more and len(part) <= self._small_body:
            return await if_small(part)

        declared = int(request.headers.get("content-length", 0))
        parts = [part]
        size = len(part)
        charge = 0
        try:
            async with asyncio.timeout(self._settings.upload_seconds):
                while True:
                    # One record sent in pieces is not large work, and must not be turned away.
                    if not if_small or max(declared, size) > self._small_body:
                        charge = self._raise_charge(charge, max(declared, size))
                    if not more:
                        break
                    part, more = await _receive(request)
                    parts.append(part)
                    size += len(part)
            body = b"".join(parts)
            del parts
            if if_small and size <= self._small_body:
                return await if_small(body)
            return await asyncio.get_running_loop().run_in_executor(self._threads, work, body)
        except TimeoutError:
            seconds = self._settings.upload_seconds
            raise Refused(408, f"The body did not arrive within {seconds:g} seconds.") from None
        finally:
            self._charged -= charge

    def _raise_charge(self, charge: int, size: int) -> int:
        """A request's new charge. One that is alone is always admitted."""
        limit = self._settings.max_body_bytes
        if size > limit:
            raise LimitError(
                f"The body is larger than the limit of {limit:,} bytes. Send it in parts."
            )
        others = self._charged - charge
        new_charge = max(size, _LEAST_CHARGE)
        is_over_budget = others + new_charge > self._settings.max_waiting_bytes
        if others and new_charge > charge and is_over_budget:
            message = "Too much large work is waiting. Try again shortly."
            raise Refused(503, message, headers={"Retry-After": "1"})
        self._charged = others + new_charge
        return new_charge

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
