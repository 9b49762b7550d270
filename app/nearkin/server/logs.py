"""Logs as JSON lines."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

REQUEST_ID = "nearkin.request_id"  # Its key in a request's scope.

logger = logging.getLogger("nearkin")


class JsonFormatter(logging.Formatter):
    """An exception is logged by its type and frames, since its message may quote a record."""

    def format(self, record: logging.LogRecord) -> str:
        created = datetime.fromtimestamp(record.created, UTC)
        entry = {
            "time": created.isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "pid": record.process,
            "message": record.getMessage().strip(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            entry["exception"] = record.exc_info[0].__name__
            frames = traceback.extract_tb(record.exc_info[2])
            entry["frames"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(entry)


LOG_CONFIG: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": JsonFormatter}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"nearkin": {"level": "INFO"}, "uvicorn.error": {"level": "INFO"}},
}
