"""The data of one input tensor, JSON or binary, as a flat array."""

import math
import re
import struct
from itertools import chain
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import float_array
from nearkin.errors import Problem, RecordError, shorten
from nearkin.schema.cells import undo_float32
from nearkin.schema.json_text import Shape, array_parts
from nearkin.schema.number_scan import scan_numbers
from nearkin.server.api.inference_types import InputTensor

_NUMBER_TYPES = {
    **{f"FP{8 * size}": f"<f{size}" for size in (2, 4, 8)},
    **{f"INT{8 * size}": f"<i{size}" for size in (1, 2, 4, 8)},
    **{f"UINT{8 * size}": f"<u{size}" for size in (1, 2, 4, 8)},
}
DATATYPES = (*_NUMBER_TYPES, "BOOL", "BYTES")

_FLAT = msgspec.json.Decoder(list[float])
_NESTED = msgspec.json.Decoder(list[list[float]])
_STARTS_NESTED = re.compile(rb"\[\s*\[")
_BETWEEN_ROWS = re.compile(rb"\]\s*,")
_BETWEEN_VALUES = re.compile(rb",")
_WORTH_SCANNING = 500  # Bytes.
_LENGTH = struct.Struct("<I")  # Before each text of a binary BYTES tensor.


def invalid_request(message: str) -> RecordError:
    return RecordError([Problem((), message, "invalid_request")])


def wrong_size(tensor: InputTensor) -> RecordError:
    return invalid_request(f"The data of '{shorten(tensor.name)}' does not match its shape.")


def tensor_data(tensor: InputTensor, binary: memoryview | None) -> NDArray[Any]:
    """Of finite numbers and NaN for gaps, if that is all there is. Else of objects."""
    if tensor.datatype not in DATATYPES:
        raise invalid_request(f"A tensor's datatype must be one of {', '.join(DATATYPES)}.")
    data = _from_binary(tensor, binary) if binary is not None else _scanned(tensor)
    if data is None:
        data = _from_json(tensor)
    if len(data) != math.prod(tensor.shape):
        raise wrong_size(tensor)
    if binary is not None and data.dtype != object and not np.isfinite(data).all():
        data = data.astype(object)
    if tensor.datatype != "FP32":
        return data
    if data.dtype != object:
        return undo_float32(data)
    is_float = [isinstance(value, float) for value in data.tolist()]
    data[is_float] = undo_float32(data[is_float].astype(np.float64))
    return data


def _scanned(tensor: InputTensor) -> NDArray[Any] | None:
    """For numbers, flat or in rows, as a program writes them."""
    text = memoryview(tensor.data)
    if tensor.datatype not in _NUMBER_TYPES or len(text) < _WORTH_SCANNING:
        return None
    start = bytes(text[:_WORTH_SCANNING])
    is_nested = start.startswith(b"[[")
    depth = 1 + is_nested
    if text[-depth:] != b"]" * depth or text[0] != ord("["):
        return None
    comma = b", " if b", " in start else b","
    separators = [comma]
    if is_nested:
        between_rows = b"]%b[" % comma
        separators = [comma] * (tensor.shape[-1] - 1) + [between_rows]
    rows = math.prod(tensor.shape) // len(separators)
    numbers = scan_numbers(text[depth:-depth], separators, gap=b"null", most_rows=rows)
    return None if numbers is None else numbers.ravel()


def _from_json(tensor: InputTensor) -> NDArray[Any]:
    text = bytes(tensor.data)
    size = math.prod(tensor.shape)
    if tensor.datatype != "BYTES" and text.count(b",") >= size:
        raise wrong_size(tensor)  # Before decoding, since only the shape is limited.
    if not text.startswith(b"["):
        raise invalid_request(
            f"The tensor '{shorten(tensor.name)}' needs `data` as an array, or binary_data_size."
        )
    is_nested = _STARTS_NESTED.match(text)
    between, decoder = (_BETWEEN_ROWS, _NESTED) if is_nested else (_BETWEEN_VALUES, _FLAT)
    decode_typed = decoder.decode if tensor.datatype in _NUMBER_TYPES else None
    shape = Shape(rows=tensor.shape[0], width=size // tensor.shape[0])
    parts = []
    widths = set(tensor.shape[1:])  # Every row must have the one width.
    count = 0
    for items, are_numbers in array_parts(text, between, decode_typed, shape):
        if is_nested:
            widths.update(len(row) if isinstance(row, list) else 0 for row in items)
            if len(widths) > 1 or 0 in widths:
                raise wrong_size(tensor)
            items = list(chain.from_iterable(items))
        parts.append(float_array(items) if are_numbers else np.fromiter(items, object))
        count += len(items)
        if count > size:
            raise wrong_size(tensor)
    return np.concatenate(parts)


def _from_binary(tensor: InputTensor, binary: memoryview) -> NDArray[Any]:
    try:
        if tensor.datatype == "BOOL":
            return np.frombuffer(binary, bool).astype(object)
        if tensor.datatype == "BYTES":
            return np.fromiter(_texts(binary, math.prod(tensor.shape)), object)
        with np.errstate(invalid="ignore"):
            return np.frombuffer(binary, _NUMBER_TYPES[tensor.datatype]).astype(np.float64)
    except (ValueError, struct.error):
        message = f"The binary data of '{shorten(tensor.name)}' does not match its datatype."
        raise invalid_request(message) from None


def _texts(binary: memoryview, wanted: int) -> list[str]:
    """It stops one past `wanted`, which is enough to show a wrong shape."""
    texts: list[str] = []
    at = 0
    while at < len(binary) and len(texts) <= wanted:
        (length,) = _LENGTH.unpack_from(binary, at)
        (text,) = struct.unpack_from(f"{length}s", binary, at + _LENGTH.size)
        texts.append(text.decode())
        at += _LENGTH.size + length
    return texts
