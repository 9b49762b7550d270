"""Which routes need which key. One that is not listed here needs the full key."""

from enum import IntEnum

from starlette.routing import compile_path


class Access(IntEnum):
    """Each level may do all that the lower ones may."""

    NONE = 0
    PREDICT = 1
    FULL = 2


PROBES = frozenset({"/health", "/v2/health/live", "/v2/health/ready"})

_OF_A_MODEL = ("", "/models/{name}")
_OF_AN_INFERENCE_MODEL = ("/v2/models/{name}", "/v2/models/{name}/versions/{version}")

_LISTED = {
    # These reveal nothing without a key, and a browser needs them to ask for one.
    (Access.NONE, "GET"): [
        *PROBES,
        "/",
        "/docs",
        "/openapi.json",
        "/favicon.ico",
        "/static/{file}",
    ],
    # These show no training record.
    (Access.PREDICT, "GET"): [
        "/models",
        "/models/{name}",
        "/metrics/prometheus",
        "/v2",
        *(model + end for model in _OF_A_MODEL for end in ("/metrics", "/drift")),
        *(model + end for model in _OF_AN_INFERENCE_MODEL for end in ("", "/ready")),
    ],
    (Access.PREDICT, "POST"): [
        *(model + end for model in _OF_A_MODEL for end in ("/predict", "/predict/batch")),
        *(model + "/explain" for model in _OF_A_MODEL),
        "/models/{name}/score",
        "/models/{name}/read",
        *(model + "/infer" for model in _OF_AN_INFERENCE_MODEL),
    ],
}
_RULES = [
    (access, method, compile_path(route)[0])
    for (access, method), routes in _LISTED.items()
    for route in routes
]


def access_needed(method: str, path: str) -> Access:
    method = "GET" if method == "HEAD" else method
    for access, listed_method, pattern in _RULES:
        if method == listed_method and pattern.fullmatch(path):
            return access
    return Access.FULL
