"""Starting uvicorn, with one process or several."""

import ctypes
import gc
import logging.config
import os
import platform
import socket
import sys
import tempfile
import threading
import webbrowser
from functools import partial
from pathlib import Path
from typing import Any

from nearkin.errors import SettingsError
from nearkin.server.logs import LOG_CONFIG, logger
from nearkin.server.runtime.protocol import Protocol
from nearkin.server.runtime.registry import Registry
from nearkin.server.runtime.uvicorn_internals import Config, Server, Supervisor
from nearkin.server.settings import Settings

_BACKLOG = 2048
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def run(settings: Settings) -> None:
    logging.config.dictConfig(LOG_CONFIG)
    if settings.workers == 1:
        registry = Registry(settings)
        registry.start()
        with _listen(settings, registry) as listener:
            Server(_config(settings, partial(_app, settings, registry))).run([listener])
        return
    # A fresh folder at each start, so that counters from an earlier run are never added in.
    with tempfile.TemporaryDirectory(prefix="nearkin-") as shared:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared
        registry = Registry(settings, Path(shared))
        registry.start()  # Here, where a failure can still end the program with its cause.
        with _listen(settings, registry) as listener:
            factory = partial(_worker_app, settings, Path(shared), registry.usual_default)
            del registry
            Supervisor(_config(settings, factory), [listener]).run()


def _listen(settings: Settings, registry: Registry) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        raise SettingsError(
            f"Cannot listen on {settings.host}, port {settings.port}: {cause}. Choose another with --host or --port."
        ) from None
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    fields = {"url": url, "host": settings.host, "models": list(registry.models), "key": settings.api_key is not None}
    logger.info("Serving at %s/ with the API described at %s/docs", url, url, extra={"fields": fields})
    if settings.open:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    return listener


def _config(settings: Settings, factory: Any) -> Config:
    return Config(
        factory,
        factory=True,
        upload_seconds=settings.upload_seconds,
        workers=settings.workers,
        backlog=_BACKLOG,
        log_config=LOG_CONFIG,
        access_log=False,  # It would log query strings.
        proxy_headers=False,
        server_header=False,
        http=Protocol,
        ws="none",
        timeout_keep_alive=75,  # Longer than a proxy keeps an idle connection, so that the proxy closes first.
        timeout_lame_duck=settings.drain_seconds,
        timeout_graceful_shutdown=settings.shutdown_seconds,
        timeout_worker_healthcheck=60,  # A large model takes a while to load.
    )


def _worker_app(settings: Settings, shared: Path, usual_default: str) -> Any:
    registry = Registry(settings, shared, usual_default)
    registry.refresh()
    return _app(settings, registry)


def _app(settings: Settings, registry: Registry) -> Any:
    # Imported late: prometheus_client chooses between one process and many when it is first imported.
    from nearkin.server.app import create_app

    app = create_app(settings, registry)
    gc.freeze()  # Otherwise each full collection walks all of numba, and stalls requests for 100 ms.
    sys.setswitchinterval(0.001)  # A request waits for the GIL several times while a batch runs.
    _keep_freed_memory()
    return app


def _keep_freed_memory() -> None:
    """glibc hands large blocks straight back to the system, and every batch then pays to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 4 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 32 * 2**20)
