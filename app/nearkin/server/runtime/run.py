"""Starting the service, with one process or several."""

import logging.config
import os
import socket
import sys
import tempfile
import threading
import webbrowser
from functools import partial
from pathlib import Path

from nearkin.errors import SettingsError
from nearkin.server.app import create_app
from nearkin.server.audit import AuditLog
from nearkin.server.logs import LOG_CONFIG, logger
from nearkin.server.runtime.registry import Registry
from nearkin.server.runtime.supervisor import supervise
from nearkin.server.runtime.uvicorn_internals import BACKLOG, serve
from nearkin.server.settings import Settings

_LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def run(settings: Settings) -> None:
    logging.config.dictConfig(LOG_CONFIG)
    if settings.audit_log:
        AuditLog(settings.audit_log, has_keys=settings.has_keys).check()
    if settings.workers == 1:
        registry = Registry(settings)
        registry.start()
        with _listen(settings, registry) as listener:
            _serve(settings, registry, listener)
        return
    # A fresh folder at each start, so that counters from an earlier run are never added in.
    with tempfile.TemporaryDirectory(prefix="nearkin-") as shared:
        registry = Registry(settings, shared=Path(shared))
        registry.start()  # Here, where a failure can still end the program with its cause.
        with _listen(settings, registry) as listener:
            work = partial(_work, settings, Path(shared), registry.usual_default)
            del registry  # Each worker loads its own.
            supervise(work, listener, settings.workers)


def _work(settings: Settings, shared: Path, usual_default: str, listener: socket.socket) -> None:
    logging.config.dictConfig(LOG_CONFIG)
    registry = Registry(settings, shared=shared, usual_default=usual_default)
    registry.refresh()
    _serve(settings, registry, listener)


def _serve(settings: Settings, registry: Registry, listener: socket.socket) -> None:
    app = create_app(settings, registry)
    # A request waits for the GIL several times while a batch runs. Under the worst batches of
    # benchmarks/endurance.py, this takes the 99th percentile of /health from 440 ms to 40.
    sys.setswitchinterval(0.001)
    serve(app, listener, settings)


def _listen(settings: Settings, registry: Registry) -> socket.socket:
    address = settings.host, settings.port
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server(address, family=family, backlog=BACKLOG)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        raise SettingsError(
            f"Cannot listen on {settings.host}, port {settings.port}: {cause}. "
            "Choose another with --host or --port."
        ) from None
    _announce(settings, registry, port=listener.getsockname()[1])
    return listener


def _announce(settings: Settings, registry: Registry, port: int) -> None:
    host = _LOOPBACK_FOR_WILDCARD.get(settings.host, settings.host)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    fields = {
        "url": url,
        "host": settings.host,
        "models": list(registry.models),
        "key": settings.has_keys,
    }
    message = f"Serving at {url}/ with the API described at {url}/docs"
    logger.info(message, extra={"fields": fields})
    if settings.open:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
