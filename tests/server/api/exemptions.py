"""A schemathesis hook that passes over just the three rules that JSON Schema cannot state."""

import math
from itertools import chain

import schemathesis
from schemathesis.core.failures import AcceptedNegativeData
from schemathesis.openapi.checks import RejectedPositiveData


@schemathesis.hook
def filter_failure(_, failure, case, response):
    if isinstance(failure, AcceptedNegativeData):
        return not _only_extrapolated(response)
    if isinstance(failure, RejectedPositiveData) and response.status_code == 422:
        return not (_is_not_a_table(case, response) or _tensors_are_not_records(case, response))
    return True


def _only_extrapolated(response):
    """`?extrapolate=true` lifts a feature's limits, and a schema cannot depend on the query."""
    lifted = [
        warning["feature"]
        for warning in response.json().get("warnings", [])
        if warning["code"] == "extrapolated"
    ]
    return bool(lifted) and "extrapolate=true" in response.request.url.lower()


def _is_not_a_table(case, response):
    """To JSON Schema, a table in any format is any string."""
    is_table = case.media_type != "application/json"
    return is_table and response.json()["detail"][0]["type"] == "unreadable_table"


def _tensors_are_not_records(case, response):
    """Nothing can tie `data` to `shape`, one tensor to another, or a place to a feature."""
    if not case.path.endswith("/infer"):
        return False
    tensors = case.body["inputs"]
    return (
        not all(map(_fills_its_shape, tensors))
        or len({tensor["name"] for tensor in tensors}) < len(tensors)
        or len({tensor["shape"][0] for tensor in tensors}) > 1
        or response.json()["error"].startswith("row ")
    )


def _fills_its_shape(tensor):
    data, shape = tensor["data"], tensor["shape"]
    if isinstance(data[0], list):
        if len(set(map(len, data))) > 1 or (len(shape) == 2 and len(data) != shape[0]):
            return False
        data = list(chain.from_iterable(data))
    return len(data) == math.prod(shape)
