"""Running an app on uvicorn. No other module imports it.

uvicorn has no option for these, so they extend its classes. Its version is pinned, and
tests/server/runtime/test_uvicorn_internals.py fails when the methods that they rest on change.

- It limits neither the size of a request's headers nor the wait for them.
- It drops the body of a request that offers an upgrade, as Java's client and `curl --http2` do.
- Idle connections can use up the process's files, and new ones are then reset.
- It listens until the end of its drain, and then resets the clients that it told to reconnect.
- A worker whose parent was killed would hold the port for ever.
- It starts and cancels a keep-alive timer for every request. A look at each tick is cheaper.
- It writes a reply's head and body apart, and the extra system call costs more than a prediction.
"""

import asyncio
import multiprocessing
import socket
import time
from operator import attrgetter
from typing import Any, NamedTuple

import httptools
import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from nearkin.server.runtime.open_files import most_connections
from nearkin.server.settings import Settings

BACKLOG = 2048

_MAX_HEAD_BYTES = 64 * 1024
_HEAD_SECONDS = 10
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
        http=_Protocol,
        ws="none",
        timeout_keep_alive=settings.keep_alive_seconds,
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
            if connection.is_idle() and now - connection.heard_at > self.config.timeout_keep_alive:
                connection.transport.close()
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


class _Protocol(HttpToolsProtocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.heard_at = time.monotonic()
        self._holder = _HoldingTransport(transport)
        self.transport = self._holder  # type: ignore[assignment]
        if len(self.connections) > most_connections():
            self._make_room()

    def _make_room(self) -> None:
        """Drop the tenth that have been silent longest, of those that wait for no answer."""
        connections: set[Any] = self.connections
        silent = [each for each in connections if not each.awaits_answer()]
        silent.sort(key=attrgetter("heard_at"))
        for connection in silent[: len(connections) // 10]:
            connections.discard(connection)
            connection.transport.abort()

    def is_idle(self) -> bool:
        return self.cycle is not None and self.cycle.response_complete

    def awaits_answer(self) -> bool:
        cycle = self.cycle
        is_being_answered = cycle and not cycle.more_body and not cycle.response_complete
        return bool(is_being_answered or self.transport.get_write_buffer_size())

    def data_received(self, data: bytes) -> None:
        self.heard_at = time.monotonic()
        self._unset_keepalive_if_required()
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                data = self._decline_upgrade(rest=data[upgrade.args[0] :])
            except httptools.HttpParserError:
                self.send_400_response("This is not a valid HTTP request.")
                return

    def _should_upgrade(self) -> bool:
        """So uvicorn starts no work for a request with an offer."""
        return True

    def _decline_upgrade(self, rest: bytes) -> bytes:
        """The same request without the offer, for a new parser. The old one reads no further."""
        method = self.parser.get_method()
        if method == b"CONNECT":
            self.send_400_response("This is no proxy.")
            return b""
        version = self.parser.get_http_version().encode()
        lines = [b"%b %b HTTP/%b" % (method, self.url, version)]
        lines += [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)
        return b"\r\n".join([*lines, b"", rest])

    def on_response_complete(self) -> None:
        self._holder.flush()  # The reply to HEAD has no body.
        self.heard_at = time.monotonic()
        if self.pipeline or self.flow.read_paused:
            super().on_response_complete()  # Else all it does for us is to start a timer.


class _HoldingTransport:
    """Holds a successful reply's head until its body is written."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head = b""
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if self.is_closing():
            return
        if self._head:
            self._transport.writelines((self._head, data))
            self._head = b""
        elif data.startswith(b"HTTP/1.1 200"):
            self._head = data
        else:
            self._transport.write(data)

    def flush(self) -> None:
        if self._head:
            self.write(b"")

    def close(self) -> None:
        self.flush()
        self._transport.close()
