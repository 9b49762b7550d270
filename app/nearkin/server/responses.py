"""JSON replies, and the one shape of errors."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import msgspec
from starlette.exceptions import HTTPException
from starlette.responses import Response

from nearkin.errors import LimitError, NearkinError, Problem, RecordError, describe
from nearkin.model.replies import Refusal

JSON = "application/json"

encode = msgspec.json.Encoder().encode


class Refused(HTTPException):
    """An HTTP error that knows its cause."""

    def __init__(
        self, status: int, message: str, loc: tuple[str, ...] = (), headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status, message, headers)
        self.loc = loc


class _JsonResponse(Response):
    def __init__(self, body: bytes) -> None:  # Without the general one's work on headers, which a prediction notices.
        self.status_code, self.body, self.background = 200, body, None
        self.raw_headers = [(b"content-length", b"%d" % len(body)), (b"content-type", b"application/json")]


def json_response(content: Any) -> Response:
    return _JsonResponse(encode(content))


def error_response(path: str, error: NearkinError | HTTPException) -> Response:
    problems: Sequence[Problem]
    headers = None
    if isinstance(error, HTTPException):
        status, headers = error.status_code, error.headers
        code = "invalid_value" if status == 422 else HTTPStatus(status).name.lower()
        problems = [Problem(getattr(error, "loc", ()), error.detail, "too_large" if status == 413 else code)]
    elif isinstance(error, RecordError):
        status, problems = 422, [Problem(("body", *each.loc), each.msg, each.type) for each in error.problems]
    elif isinstance(error, LimitError):
        status, problems = 413, [Problem(("body",), str(error), "too_large")]
    else:
        status, problems = 422, [Problem(("body",), str(error), "unreadable_table")]
    content = {"error": _as_text(problems)} if path.startswith("/v2") else Refusal(list(problems))
    return Response(encode(content), status, headers, JSON)


def _as_text(problems: Sequence[Problem]) -> str:
    return describe(Problem(each.loc[1:], each.msg, each.type) for each in problems)
