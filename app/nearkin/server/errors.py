"""The one shape of errors, whichever route or layer they come from."""

from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Any

import msgspec
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.utils import is_body_allowed_for_status_code
from starlette.exceptions import HTTPException

from nearkin.errors import (
    EncodingError,
    LimitError,
    NearkinError,
    NotInstalledError,
    Problem,
    RecordError,
    describe,
    shorten,
)
from nearkin.model.replies import Refusal

_PROBLEM_TYPES = {status.value: status.name.lower() for status in HTTPStatus}
_PROBLEM_TYPES |= {413: "too_large", 422: "invalid_value"}
_NAME_CHARSET = (
    "For text in another encoding, name it, as in Content-Type: text/csv; charset=windows-1252."
)

Error = NearkinError | HTTPException | RequestValidationError
ERRORS = NearkinError, HTTPException, RequestValidationError


class Refused(HTTPException):
    """An HTTP error that knows where its cause lies."""

    def __init__(
        self,
        status: int,
        message: str,
        *,
        loc: tuple[str, ...] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(status, message, headers)
        self.loc = loc


class InferenceError(msgspec.Struct):
    """An error under /v2, in the Open Inference Protocol's shape."""

    error: str


def error_response(path: str, error: Error) -> Response:
    status, problems = _status_and_problems(error)
    content: Refusal | InferenceError = Refusal(problems)
    if is_inference_path(path):
        # Without each place's first part, such as "body".
        located = (Problem(each.loc[1:], each.msg, each.type) for each in problems)
        content = InferenceError(describe(located))
    headers = error.headers if isinstance(error, HTTPException) else None
    body = msgspec.json.encode(content) if is_body_allowed_for_status_code(status) else None
    return Response(body, status, headers, "application/json")


def is_inference_path(path: str) -> bool:
    return path.startswith("/v2")


def _status_and_problems(error: Error) -> tuple[int, list[Problem]]:
    if isinstance(error, HTTPException):
        status = error.status_code
        problem_type = _PROBLEM_TYPES.get(status, "error")
        return status, [Problem(getattr(error, "loc", ()), str(error.detail), problem_type)]
    if isinstance(error, RequestValidationError):
        return 422, list(map(_without_input, error.errors()))
    if isinstance(error, RecordError):
        return 422, [problem.under("body") for problem in error.problems]
    if isinstance(error, LimitError):
        return 413, [Problem(("body",), str(error), _PROBLEM_TYPES[413])]
    if isinstance(error, NotInstalledError):
        message = "This server was installed without the reader for that format. Send CSV or xlsx."
        return 415, [Problem(("body",), message, _PROBLEM_TYPES[415])]
    message = f"{error.cause} {_NAME_CHARSET}" if isinstance(error, EncodingError) else str(error)
    return 422, [Problem(("body",), message, "unreadable_table")]


def _without_input(found: Mapping[str, Any]) -> Problem:
    """FastAPI's own reply would repeat the value that was sent."""
    loc = tuple(shorten(part) if isinstance(part, str) else part for part in found["loc"])
    return Problem(loc, found["msg"], found["type"])


async def _handle(request: Request, error: Any) -> Response:
    return error_response(request.scope["path"], error)


EXCEPTION_HANDLERS: dict[Any, Callable[..., Any]] = dict.fromkeys(ERRORS, _handle)
