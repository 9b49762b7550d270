"""Running an app on uvicorn. No other module imports it.

uvicorn has no option for these, so they extend its classes. Its version is pinned, and
tests/server/runtime/test_uvicorn_internals.py fails when the methods that they rest on change.

- It limits neither the size of a request's headers nor the wait for them.
- It drops the body of a request that offers an upgrade, as Java's client and `curl --http2` do.
- It closes a connection with the body unread, and the reset then hides an early error's reply.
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
from collections.abc import Callable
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
    received: int  # Bytes, by then.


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
            if connection.idle_seconds(now) > self.config.timeout_keep_alive:
                connection.transport.abort()
            cycle = connection.cycle
            awaits_head = cycle is None or cycle.scope is not connection.scope
            if not (awaits_head or (cycle.more_body and not cycle.response_started)):
                continue
            arrival = self._arrivals.get(connection)
            if arrival is None or arrival.scope is not connection.scope:
                arrival = _Arrival(connection.scope, now, connection.received)
            arrivals[connection] = arrival
            is_too_long = awaits_head and connection.received - arrival.received > _MAX_HEAD_BYTES
            if is_too_long or now - arrival.since > self._seconds_to_arrive(awaits_head):
                connection.transport.abort()
        self._arrivals = arrivals

    def _seconds_to_arrive(self, is_head: bool) -> float:
        """A body that has begun gets its 408 first."""
        return min(_HEAD_SECONDS, self._upload_seconds) if is_head else self._upload_seconds + 1


class _Protocol(HttpToolsProtocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.heard_at = time.monotonic()
        self.received = self._unsent = 0  # Bytes.
        self._holder = _HoldingTransport(transport, self._has_unread_body)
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

    def idle_seconds(self, now: float) -> float:
        """Since its last reply was given, or since the client last took some of it."""
        if self.cycle is None or not self.cycle.response_complete:
            return 0
        unsent = self.transport.get_write_buffer_size()
        if unsent != self._unsent:
            self._unsent = unsent
            self.heard_at = now
        return now - self.heard_at

    def _has_unread_body(self) -> bool:
        return bool(self.cycle and self.cycle.response_complete and self.cycle.more_body)

    def connection_lost(self, exc: Exception | None) -> None:
        self._holder.has_unread_body = bool  # It must not keep this in a reference cycle.
        super().connection_lost(exc)

    def awaits_answer(self) -> bool:
        cycle = self.cycle
        is_being_answered = cycle and not cycle.more_body and not cycle.response_complete
        return bool(is_being_answered or self.transport.get_write_buffer_size())

    def data_received(self, data: bytes) -> None:
        self.heard_at = time.monotonic()
        self.received += len(data)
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
            self._unset_keepalive_if_required()


class _HoldingTransport:
    """Holds a successful reply's head until its body is written."""

    def __init__(self, transport: asyncio.Transport, has_unread_body: Callable[[], bool]) -> None:
        self.has_unread_body = has_unread_body
        self._is_half_closed = False
        self._transport = transport
        self._head = b""
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if self._is_half_closed or self.is_closing():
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
        if self.has_unread_body() and not (self._is_half_closed or self.is_closing()):
            self._is_half_closed = True  # The client closes it, once it has sent all and read.
            self._transport.write_eof()
        else:
            self._transport.close()
