"""Running an app on uvicorn. No other module imports it.

uvicorn has no option for these, so they extend its classes. Its version is pinned, and
tests/server/runtime/test_uvicorn_internals.py fails when the methods that they rest on change.

- It limits neither the size of a request's headers nor the wait for them.
- It listens until the end of its drain, and then resets the clients that it told to reconnect.
- A worker whose parent was killed would hold the port for ever.
- It writes a reply's head and body apart, and the extra system call costs more than a prediction.
"""

import asyncio
import multiprocessing
import socket
import time
from typing import Any, NamedTuple

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from nearkin.server.settings import Settings

BACKLOG = 2048

_MAX_HEAD_BYTES = 64 * 1024
_HEAD_SECONDS = 10
_KEEP_ALIVE_SECONDS = 75  # Longer than a proxy keeps an idle connection, so that it closes first.
_WORKERS_NOTICE_SECONDS = 0.3  # Each looks for a signal ten times a second.


def serve(app: ASGIApp, listener: socket.socket, settings: Settings) -> None:
    """Until a signal stops it."""
    config = uvicorn.Config(
        app,
        workers=settings.workers,
        backlog=BACKLOG,
        log_config=None,
        access_log=False,  # It would log query strings.
        proxy_headers=False,
        server_header=False,
        http=_OnePacketProtocol,
        ws="none",
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_lame_duck=settings.drain_seconds,
        timeout_graceful_shutdown=settings.shutdown_seconds,
    )
    _Server(config, settings.upload_seconds).run([listener])


class _Arrival(NamedTuple):
    scope: Any  # Tells one request on a connection from the next.
    since: float


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, upload_seconds: float) -> None:
        super().__init__(config)
        self._upload_seconds = upload_seconds
        self._arrivals: dict[Any, _Arrival] = {}  # By connection.

    async def on_tick(self, counter: int) -> bool:
        self._drop_endless_requests()
        parent = multiprocessing.parent_process()
        is_orphan = parent is not None and not parent.is_alive()
        return await super().on_tick(counter) or is_orphan

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for server in self.servers:
            server.close()
        for listener in sockets or []:
            listener.close()
        if self.config.workers > 1:
            await asyncio.sleep(_WORKERS_NOTICE_SECONDS)
        await super().shutdown(sockets)

    def _drop_endless_requests(self) -> None:
        """Checked on a timer, this costs requests nothing."""
        now = time.monotonic()
        arrivals = {}
        connection: Any
        for connection in list(self.server_state.connections):
            allowed = self._seconds_to_arrive(connection)
            if allowed is None:
                continue
            arrival = self._arrivals.get(connection)
            if arrival is None or arrival.scope is not connection.scope:
                arrival = _Arrival(connection.scope, now)
            arrivals[connection] = arrival
            if now - arrival.since > allowed:
                connection.transport.abort()
        self._arrivals = arrivals

    def _seconds_to_arrive(self, connection: Any) -> float | None:
        """How long the rest of its request may take. None if nothing is awaited."""
        cycle = connection.cycle
        if cycle is None or cycle.scope is not connection.scope:
            if _head_bytes(connection) > _MAX_HEAD_BYTES:
                return -1
            return min(_HEAD_SECONDS, self._upload_seconds)
        if cycle.more_body and not cycle.response_started:
            return self._upload_seconds + 1  # So that a body that has begun gets its 408 first.
        return None


def _head_bytes(connection: Any) -> int:
    if not connection.scope:
        return 0
    headers = connection.scope["headers"]
    return len(connection.url) + sum(len(name) + len(value) for name, value in headers)


class _OnePacketProtocol(HttpToolsProtocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.transport = _HoldingTransport(transport, self.loop)  # type: ignore[assignment]


class _HoldingTransport:
    """Holds writes until the event loop's next turn."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._loop = loop
        self._held: list[bytes] = []
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self._held:
            self._loop.call_soon(self._flush)
        self._held.append(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        held, self._held = self._held, []
        if held and not self.is_closing():
            self._transport.writelines(held)
