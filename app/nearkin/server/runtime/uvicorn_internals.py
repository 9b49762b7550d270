"""uvicorn's server and supervisor, changed to stop without losing requests and to drop ones that never arrive."""

import asyncio
import multiprocessing
import socket
import time
from functools import cached_property
from typing import Any

import uvicorn
from uvicorn.supervisors import multiprocess

_MAX_HEAD_BYTES = 64 * 1024
_HEAD_SECONDS = 10
_WORKERS_NOTICE_SECONDS = 0.3  # Each looks for a signal ten times a second.


class Config(uvicorn.Config):
    def __init__(self, *arguments: Any, upload_seconds: float, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.upload_seconds = upload_seconds


class Server(uvicorn.Server):
    config: Config

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._arriving: dict[Any, tuple[Any, float]] = {}  # By connection: its request, and when that was first seen.

    async def on_tick(self, counter: int) -> bool:
        self._drop_endless_requests()
        parent = multiprocessing.parent_process()
        orphaned = parent is not None and not parent.is_alive()  # It would hold the port for ever.
        return await super().on_tick(counter) or orphaned

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # uvicorn would listen until the end of the drain, then reset the clients that it had told to reconnect.
        for server in self.servers:
            server.close()
        for listener in sockets or []:
            listener.close()
        if self.config.workers > 1:
            await asyncio.sleep(_WORKERS_NOTICE_SECONDS)
        await super().shutdown(sockets)

    def _drop_endless_requests(self) -> None:
        """uvicorn limits neither the size of headers nor the wait for them. Checked here, it costs requests nothing."""
        now, arriving = time.monotonic(), {}
        connection: Any
        for connection in list(self.server_state.connections):
            scope, cycle = connection.scope, connection.cycle
            if cycle is None or cycle.scope is not scope:
                head = (
                    len(connection.url) + sum(len(name) + len(value) for name, value in scope["headers"])
                    if scope
                    else 0
                )
                allowed = -1 if head > _MAX_HEAD_BYTES else min(_HEAD_SECONDS, self.config.upload_seconds)
            elif cycle.more_body and not cycle.response_started:
                allowed = self.config.upload_seconds + 1  # So that a body that has begun gets its 408 first.
            else:
                continue
            seen, since = self._arriving.get(connection, (scope, now))
            arriving[connection] = scope, since if seen is scope else now
            if now - arriving[connection][1] > allowed:
                connection.transport.abort()
        self._arriving = arriving


class _Worker(multiprocess.Process):
    config: Config

    @cached_property
    def server(self) -> Server:
        return Server(self.config)

    def target(self, sockets: list[socket.socket] | None = None) -> None:
        _ = self.server  # Made before the thread that answers health checks can make a second one.
        super().target(sockets)


class Supervisor(multiprocess.Multiprocess):
    def run(self) -> None:
        multiprocess.Process = _Worker  # type: ignore[misc]  # uvicorn has no option for it.
        super().run()

    def terminate_all(self) -> None:
        # While any process holds the listener, the system accepts connections that nobody will answer.
        for listener in self.sockets:
            listener.close()
        super().terminate_all()
