"""An Open Inference request as records: one tensor of all features, or one for each."""

import math
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from nearkin.errors import did_you_mean, shorten
from nearkin.schema.json_text import check_rows
from nearkin.schema.parser import json_cells
from nearkin.schema.records import Column, Records, Schema
from nearkin.server.api.inference_types import InferRequest, InputTensor
from nearkin.server.api.tensor_data import invalid_request, tensor_data, wrong_size

_REQUEST = msgspec.json.Decoder(InferRequest)
_LONGEST_LENGTH = 20  # Digits.


def read_request(
    body: bytes, header_length: bytes | None, schema: Schema, max_rows: int
) -> tuple[InferRequest, Records]:
    """`header_length` is where the JSON ends and binary data begins, if there is any."""
    split = len(body) if header_length is None else _json_length(header_length, len(body))
    request = _decode(memoryview(body)[:split])
    rows = _row_count(request.inputs, schema.names)
    if rows * len(schema.names) > len(body):
        raise wrong_size(request.inputs[0])  # The shape is wrong, not the request too large.
    check_rows(rows, max_rows)

    data = _all_data(request.inputs, memoryview(body)[split:])
    in_order = [data[name] for name in schema.names] if len(data) > 1 else list(data.values())
    blocks = [each.reshape(rows, -1) for each in in_order]
    if all(block.dtype != object for block in blocks):
        return request, Records(schema.parse_matrix(np.hstack(blocks)))

    of_text = {tensor.name for tensor in request.inputs if tensor.datatype == "BYTES"}
    arrays = [array for block in blocks for array in block.T]
    columns: list[Column] = []
    for feature, array in zip(schema.features, arrays, strict=True):
        # Text is the only way for one tensor to carry both numbers and categories.
        may_be_text = feature.name in of_text if len(data) > 1 else bool(of_text)
        if array.dtype == object:
            columns.append(json_cells(array.tolist(), feature.kind, may_be_text=may_be_text))
        else:
            columns.append(array)
    return request, Records(schema.parse_columns(columns))


def _json_length(header: bytes, body_length: int) -> int:
    if header.isdigit() and len(header) < _LONGEST_LENGTH and int(header) <= body_length:
        return int(header)
    raise invalid_request(
        "Inference-Header-Content-Length must be the length of the JSON at the start of the body."
    )


def _decode(text: memoryview) -> InferRequest:
    try:
        return _REQUEST.decode(text)
    except msgspec.ValidationError as error:
        message = f"This is not an inference request: {shorten(str(error))}."
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        message = (
            "The body is not JSON. NaN and Infinity are not JSON; "
            "send null for a value that was not measured."
        )
    raise invalid_request(message)


def _row_count(inputs: list[InputTensor], names: list[str]) -> int:
    if len(inputs) > 1:
        _check_one_for_each(inputs, names)
        rows = inputs[0].shape[0]
    else:
        shape = inputs[0].shape
        is_lone_feature = len(names) == len(shape) == 1
        if shape[-1] != len(names) and not is_lone_feature:
            raise invalid_request(
                f"Send one tensor per feature, or one of shape [rows, {len(names)}] "
                "in the metadata's order."
            )
        rows = math.prod(shape) // len(names)
    if not rows:
        raise invalid_request("The tensors have no rows.")
    return rows


def _check_one_for_each(inputs: list[InputTensor], names: list[str]) -> None:
    known = set(names)
    for tensor in inputs:
        if tensor.name not in known:
            hint = did_you_mean(tensor.name, names)
            raise invalid_request(f"The model has no feature '{shorten(tensor.name)}'.{hint}")
    if absent := known - {tensor.name for tensor in inputs}:
        raise invalid_request(f"There is no tensor for the feature '{min(absent)}'.")
    rows = inputs[0].shape[0]
    are_columns = all(each.shape in ([rows], [rows, 1]) for each in inputs)
    if len(inputs) > len(names) or not are_columns:
        raise invalid_request(
            "Send each feature once, all with the same shape: [rows] or [rows, 1]."
        )


def _all_data(inputs: list[InputTensor], binary: memoryview) -> dict[str, NDArray[Any]]:
    """By name. The binary parts follow one another, in the order of the inputs."""
    data = {}
    for tensor in inputs:
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        data[tensor.name] = tensor_data(tensor, None if size is None else binary[:size])
        binary = binary[size or 0 :]
    if len(binary):
        raise invalid_request("The body has more binary data than its tensors' binary_data_size.")
    return data
