"""Open Inference Protocol requests, JSON or binary, as records."""

import math
import re
import struct
from contextlib import suppress
from itertools import chain
from typing import Annotated, Any, NoReturn

import msgspec
import numpy as np
from msgspec import Meta, Raw, Struct

from nearkin.arrays import Floats
from nearkin.errors import Problem, RecordError, did_you_mean, shorten
from nearkin.model.model import Model
from nearkin.schema.feature import Records
from nearkin.schema.parser import array_parts, check_rows

NUMBER_TYPES = {
    **{f"FP{8 * size}": f"<f{size}" for size in (2, 4, 8)},
    **{f"INT{8 * size}": f"<i{size}" for size in (1, 2, 4, 8)},
    **{f"UINT{8 * size}": f"<u{size}" for size in (1, 2, 4, 8)},
}
DATATYPES = (*NUMBER_TYPES, "BOOL", "BYTES")

_NO_DATA = Raw(b"null")
_FLAT, _NESTED = msgspec.json.Decoder(list[float]), msgspec.json.Decoder(list[list[float]])
_STARTS_NESTED, _BETWEEN_ROWS, _BETWEEN_CELLS = re.compile(rb"\[\s*\["), re.compile(rb"\]\s*,"), re.compile(rb",")


class TensorParameters(Struct):
    binary_data_size: Annotated[int, Meta(ge=0)] | None = None


class Tensor(Struct):
    name: str
    shape: Annotated[list[Annotated[int, Meta(ge=0)]], Meta(min_length=1, max_length=2)]
    datatype: str
    data: Raw = _NO_DATA  # Decoded once its size and type are known.
    parameters: TensorParameters | None = None


class RequestedOutput(Struct):
    name: str


class RequestParameters(Struct):
    coverage: Any = None
    extrapolate: Any = False


class InferRequest(Struct):
    inputs: Annotated[list[Tensor], Meta(min_length=1)]
    id: str | None = None
    parameters: RequestParameters | None = None
    outputs: list[RequestedOutput] | None = None


_REQUEST = msgspec.json.Decoder(InferRequest)


def read_request(body: bytes, header_length: str | None, model: Model, max_rows: int) -> tuple[InferRequest, Records]:
    split = len(body)
    if header_length is not None:
        split = int(header_length) if header_length.isdecimal() and len(header_length) < 20 else -1
        if not 0 <= split <= len(body):
            _refuse("Inference-Header-Content-Length must be the length of the JSON at the start of the body.")
    try:
        request = _REQUEST.decode(memoryview(body)[:split])
    except msgspec.ValidationError as error:
        _refuse(f"This is not an inference request: {shorten(str(error))}.")
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        _refuse("The body is not JSON. NaN and Infinity are not JSON; send null for a value that was not measured.")

    names = [feature.name for feature in model.features]
    rows = _row_count(request.inputs, names)
    if rows * len(names) > len(body):
        _refuse_size(request.inputs[0])  # The shape is wrong, not the request too large.
    check_rows(rows, max_rows)
    binary, cells = memoryview(body)[split:], {}
    for tensor in request.inputs:
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        cells[tensor.name] = _cells(tensor, None if size is None else binary[:size])
        binary = binary[size or 0 :]
    if len(binary):
        _refuse("The body has more binary data than its tensors' binary_data_size.")
    tables = [cells[name] for name in (names if len(cells) > 1 else cells)]
    columns = [table.reshape(rows, -1) for table in tables]
    if all(table.dtype != object for table in tables):
        return request, model.parser.numbers(np.hstack(columns))
    table = np.hstack(columns, dtype=object) if len(columns) > 1 else columns[0]
    texts = {tensor.name for tensor in request.inputs if tensor.datatype == "BYTES"}
    for at, feature in enumerate(model.features):
        if feature.categories is None and (feature.name in texts or (texts and len(cells) == 1)):
            table[:, at] = np.fromiter(_numbers_in(table[:, at].tolist()), object)
    return request, model.parser.objects(dict(zip(names, row.tolist(), strict=True)) for row in table)


def _row_count(inputs: list[Tensor], names: list[str]) -> int:
    if len(inputs) == 1:
        shape = inputs[0].shape
        if shape[-1] != len(names) and (len(names) > 1 or len(shape) > 1):
            _refuse(f"Send one tensor per feature, or one of shape [rows, {len(names)}] in the metadata's order.")
        counts = {math.prod(shape) // len(names)}
    else:
        given, known = [tensor.name for tensor in inputs], set(names)
        for name in (name for name in given if name not in known):
            _refuse(f"The model has no feature '{shorten(name)}'.{did_you_mean(name, names)}")
        for name in sorted(known - set(given)):
            _refuse(f"There is no tensor for the feature '{name}'.")
        counts = {tensor.shape[0] for tensor in inputs}
        if len(given) > len(names) or len(counts) > 1 or any(math.prod(tensor.shape[1:]) != 1 for tensor in inputs):
            _refuse("Send each feature once, all with the same shape: [rows] or [rows, 1].")
    if 0 in counts:
        _refuse("The tensors have no rows.")
    return counts.pop()


def _cells(tensor: Tensor, binary: memoryview | None) -> Any:
    """A flat array: of finite numbers if that is all there is, else of objects for the record checks to judge."""
    if tensor.datatype not in DATATYPES:
        _refuse(f"A tensor's datatype must be one of {', '.join(DATATYPES)}.")
    cells = _json_cells(tensor) if binary is None else _binary_cells(tensor, binary)
    if len(cells) != math.prod(tensor.shape):
        _refuse_size(tensor)
    if cells.dtype == object:
        return cells
    if not np.isfinite(cells).all():
        return cells.astype(object)
    return _as_typed(cells) if tensor.datatype == "FP32" else cells


def _json_cells(tensor: Tensor) -> Any:
    text = bytes(tensor.data)
    if tensor.datatype != "BYTES" and text.count(b",") >= math.prod(tensor.shape):
        _refuse_size(tensor)  # Before decoding, since only the shape is limited.
    if not text.startswith(b"["):
        _refuse(f"The tensor '{shorten(tensor.name)}' needs `data` as an array, or binary_data_size.")
    nested, size = _STARTS_NESTED.match(text), math.prod(tensor.shape)
    between, decoder = (_BETWEEN_ROWS, _NESTED) if nested else (_BETWEEN_CELLS, _FLAT)
    parts, widths, cells = [], set[int](), 0
    for items, are_numbers in array_parts(
        text, between, decoder if tensor.datatype in NUMBER_TYPES else None, tensor.shape[0], size // tensor.shape[0]
    ):
        if nested:
            widths.update(len(row) if isinstance(row, list) else 0 for row in items)
            if len(widths) > 1 or 0 in widths or (len(tensor.shape) == 2 and widths != {tensor.shape[1]}):
                _refuse_size(tensor)
            items = list(chain.from_iterable(items))
        parts.append(_packed(items) if are_numbers else np.fromiter(items, object))
        cells += len(items)
        if cells > size:
            break
    return np.concatenate(parts)


def _packed(numbers: list[float]) -> Floats:
    return np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))  # Faster than np.array.


def _binary_cells(tensor: Tensor, binary: memoryview) -> Any:
    try:
        if tensor.datatype == "BOOL":
            return np.frombuffer(binary, bool).astype(object)
        if tensor.datatype != "BYTES":
            with np.errstate(invalid="ignore"):
                return np.frombuffer(binary, NUMBER_TYPES[tensor.datatype]).astype(np.float64)
        texts, at, wanted = list[str](), 0, math.prod(tensor.shape)
        while at < len(binary) and len(texts) <= wanted:
            (size,) = struct.unpack_from("<I", binary, at)
            texts.append(struct.unpack_from(f"{size}s", binary, at + 4)[0].decode())
            at += 4 + size
        return np.fromiter((text or None for text in texts), object)
    except (ValueError, struct.error):
        _refuse(f"The binary data of '{shorten(tensor.name)}' does not match its datatype.")


def _as_typed(numbers: Floats) -> Floats:
    """17.99 in float32 is 17.98999977. Give back 17.99, so that the answer is the one /predict gives."""
    with np.errstate(all="ignore"):
        magnitude = np.floor(np.log10(np.abs(numbers)))
        result = numbers
        for digits in 8, 7, 6:
            scale = 10.0 ** np.maximum(digits - 1 - magnitude, 0)
            rounded = np.round(numbers * scale) / scale
            result = np.where(rounded.astype(np.float32) == numbers, rounded, result)
    return result


def _numbers_in(cells: list[Any]) -> list[Any]:
    """Text is the only way for one tensor to carry both numbers and categories."""
    with suppress(msgspec.ValidationError, UnicodeError):
        return msgspec.convert(cells, list[float], strict=False)
    return list(map(_number_in, cells))


def _number_in(cell: Any) -> Any:
    with suppress(msgspec.ValidationError, UnicodeError):
        return msgspec.convert(cell, float, strict=False) if cell != "" else None
    return cell


def _refuse_size(tensor: Tensor) -> NoReturn:
    _refuse(f"The data of '{shorten(tensor.name)}' does not match its shape.")


def _refuse(message: str) -> NoReturn:
    raise RecordError([Problem((), message, "invalid_request")]) from None
