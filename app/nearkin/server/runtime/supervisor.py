"""Keeping several worker processes alive on one listening socket.

uvicorn's supervisor can only run its own server class.
"""

import multiprocessing
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess

from nearkin.server.logs import logger

_STOP_SIGNALS = [getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP")]
_POLL_SECONDS = 0.2

Work = Callable[[socket.socket], None]


def supervise(work: Work, listener: socket.socket, count: int) -> None:
    """Replace any worker that ends, until a signal comes. Then stop them all, and wait."""
    received: list[int] = []
    for number in filter(None, _STOP_SIGNALS):
        signal.signal(number, lambda number, _: received.append(number))
    workers = [_start(work, listener) for _ in range(count)]
    while not received:
        for at, worker in enumerate(workers):
            if not worker.is_alive():
                fields = {"worker": worker.pid, "exit_code": worker.exitcode}
                logger.warning("Replacing a worker that ended", extra={"fields": fields})
                workers[at] = _start(work, listener)
        time.sleep(_POLL_SECONDS)
    # While any process holds the listener, the system accepts connections that nobody will answer.
    listener.close()
    for worker in workers:
        worker.terminate()
    for worker in workers:
        worker.join()


def _start(work: Work, listener: socket.socket) -> BaseProcess:
    worker = multiprocessing.get_context("spawn").Process(target=_run, args=(work, listener))
    worker.start()
    return worker


def _run(work: Work, listener: socket.socket) -> None:
    with suppress(KeyboardInterrupt):  # Ctrl-C reaches every process of the terminal.
        work(listener)
