"""Records from JSON or from dictionaries, with strict types."""

import json
import math
import re
import struct
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec.structs import astuple

from nearkin.arrays import Floats
from nearkin.errors import LimitError, Problem, RecordError, did_you_mean, shorten
from nearkin.schema.feature import Feature, Records, category_key

MAX_PROBLEMS = 50  # For one record.
EXPLAINED_ROWS = 20  # Later bad rows of a batch get their first problem alone, which keeps the reply short.

_SPARE_ITEMS = 200_000  # Up to here, a body of the wrong shape is told what is wrong with it.
_PART_BYTES = 256 * 1024  # Decoding holds the GIL; this much takes about a millisecond.
_LONGEST_PART = 4 * _PART_BYTES
_BETWEEN_OBJECTS = re.compile(rb"\}\s*,(?=\s*\{)")
_ARRAY_START = re.compile(rb"[ \t\r\n]*\[")

_Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
_NUMBER = _Finite | None
_CATEGORY = str | bool | int | _Finite | None
_WRONG_TYPE = (msgspec.ValidationError, UnicodeError)  # The second is for a lone surrogate.
_NO_FIELD_NAME = re.compile(r'["\\\x00-\x1f]')  # msgspec cannot name a field with these.


def _row_of(*types: Any) -> Any:
    """A struct, because msgspec works out any other type afresh at each conversion."""
    return msgspec.defstruct("Row", [(f"f{at}", kind) for at, kind in enumerate(types)], array_like=True, gc=False)


_NUMBER_CELL, _CATEGORY_CELL = _row_of(_NUMBER), _row_of(_CATEGORY)


class RecordParser:
    def __init__(self, features: Sequence[Feature], missing_tokens: Sequence[str] = ()) -> None:
        self._types = {f.name: _NUMBER if f.categories is None else _CATEGORY for f in features}
        self._categorical = [(at, f) for at, f in enumerate(features) if f.categories is not None]
        self._is_numeric = np.array([feature.categories is None for feature in features])
        self._missing_keys = {category_key(token) for token in missing_tokens}
        self._missing_numbers = [float(t) for t in missing_tokens if re.fullmatch(r"-?\d+(\.\d*)?", t)]
        self._pack = struct.Struct(f"{len(features)}d").pack
        self._row_type: Any = _row_of(*self._types.values())

        # The same types as one struct, which reads a well-formed body in a single pass.
        fields = {f"f{at}": name for at, name in enumerate(self._types) if not _NO_FIELD_NAME.search(name)}
        record: Any = msgspec.defstruct(
            "Record",
            [(field, self._types[name]) for field, name in fields.items()],
            rename=fields,
            forbid_unknown_fields=True,
            gc=False,
        )
        self._decodes = len(fields) == len(features)
        self._one, self._many = msgspec.json.Decoder(record), msgspec.json.Decoder(list[record])

    def json_record(self, body: bytes) -> Records:
        if self._decodes:
            try:
                return Records(self._matrix([astuple(self._one.decode(body))]))
            except (msgspec.DecodeError, UnicodeError):
                pass
        return self.objects([load_json(body, 1, len(self._types))])

    def json_records(self, body: bytes, max_rows: int) -> Records:
        matrices, problems, rows = [], dict[int, list[Problem]](), 0
        decoder = self._many if self._decodes else None
        for items, is_typed in array_parts(body, _BETWEEN_OBJECTS, decoder, max_rows, len(self._types)):
            check_rows(rows + len(items), max_rows)
            if is_typed:
                matrices.append(self._matrix(list(map(astuple, items))))
            else:
                part = self.objects(items, EXPLAINED_ROWS - len(problems))
                matrices.append(part.values)
                problems |= {rows + row: found for row, found in part.problems.items()}
            rows += len(items)
        return Records(np.concatenate(matrices), problems)

    def objects(self, objects: Iterable[Any], explained_rows: int = EXPLAINED_ROWS) -> Records:
        rows: list[Sequence[Any]] = []
        problems: dict[int, list[Problem]] = {}
        for at, record in enumerate(objects):
            if isinstance(record, Mapping) and record.keys() == self._types.keys():
                with suppress(*_WRONG_TYPE):
                    cells = [_plain(record[name]) for name in self._types]
                    rows.append(astuple(msgspec.convert(cells, self._row_type)))
                    continue
            explain = len(problems) < explained_rows
            problems[at] = list(islice(self._problems(record, explain), MAX_PROBLEMS if explain else 1))
            rows.append([None] * len(self._types))
        return Records(self._matrix(rows), problems)

    def numbers(self, values: Floats) -> Records:
        """Records from a matrix with a column per feature, in which NaN means not measured."""
        values = np.array(values, np.float64, order="C")
        for at, feature in self._categorical:
            distinct, inverse = np.unique(values[:, at], return_inverse=True)
            codes = [self._code(feature, None if math.isnan(value) else value) for value in distinct.tolist()]
            values[:, at] = np.array(codes)[inverse]
        return Records(self._blank_missing(values))

    def _matrix(self, rows: list[Sequence[Any]]) -> Floats:
        if self._categorical:
            rows = [self._with_codes(list(row)) for row in rows]
        try:
            values = np.frombuffer(bytearray().join([self._pack(*row) for row in rows]))
        except struct.error:  # Packing is faster, but only numpy takes None for NaN.
            values = np.array(rows, np.float64)
        return self._blank_missing(values.reshape(len(rows), len(self._types)))

    def _blank_missing(self, values: Floats) -> Floats:
        if self._missing_numbers:
            values[np.isin(values, self._missing_numbers) & self._is_numeric] = np.nan
        return values

    def _with_codes(self, row: list[Any]) -> list[Any]:
        for at, feature in self._categorical:
            row[at] = self._code(feature, row[at])
        return row

    def _code(self, feature: Feature, value: object) -> float:
        if value is None or (self._missing_keys and category_key(str(value)) in self._missing_keys):
            return math.nan
        return feature.code(str(value))

    def _problems(self, record: Any, suggest: bool) -> Iterator[Problem]:
        if not isinstance(record, Mapping):
            yield Problem((), "A record must be an object with a value for each feature.", "dict_type")
            return
        absent = [name for name in self._types if name not in record]
        for key in islice((key for key in record if key not in self._types), MAX_PROBLEMS // 2):
            hint = did_you_mean(str(key), absent or self._types) if suggest else ""
            yield Problem((shorten(str(key)),), f"The model has no such feature.{hint}", "extra_forbidden")
        for name, kind in self._types.items():
            if name not in record:
                yield Problem((name,), f"{name} is absent. Send null if it was not measured.", "missing")
                continue
            try:
                msgspec.convert([_plain(record[name])], _NUMBER_CELL if kind is _NUMBER else _CATEGORY_CELL)
            except _WRONG_TYPE:
                wanted = "a finite number" if kind is _NUMBER else "the name of a category"
                code = "finite_number" if kind is _NUMBER else "category_type"
                yield Problem((name,), f"{name} must be {wanted}, or null if it was not measured.", code)


def check_rows(rows: int, max_rows: int) -> None:
    if rows > max_rows:
        raise LimitError(f"The batch has more than the limit of {max_rows:,} rows. Send it in parts.")


def array_parts(
    body: bytes, between: re.Pattern[bytes], decoder: msgspec.json.Decoder[Any] | None, max_rows: int, width: int
) -> Iterator[tuple[list[Any], bool]]:
    """A JSON array's items a part at a time, and whether `decoder` could read that part.

    `between` finds where items may meet, up to the comma. A cut anywhere else leaves a part that is not JSON.
    """

    def decode(part: bytes) -> tuple[Any, bool]:
        if decoder:
            with suppress(msgspec.DecodeError, UnicodeError):
                return decoder.decode(part), True
        return load_json(part, max_rows, width), False

    done = 0
    with suppress(RecordError):
        start = opening.end() if (opening := _ARRAY_START.match(body)) else len(body)
        while cut := between.search(body, start + _PART_BYTES, start + _LONGEST_PART):
            items, is_typed = decode(b"[%b]" % body[start : cut.end() - 1])
            yield items, is_typed
            start, done = cut.end(), done + len(items)
        if opening and len(body) - start <= _LONGEST_PART:
            yield decode(b"[" + body[start:])
            return
    whole = load_json(body, max_rows, width)  # Also places a syntax error rightly.
    if not isinstance(whole, list):
        raise RecordError([Problem((), "The body must be a JSON array of records.", "list_type")])
    yield whole[done:], False


def load_json(body: bytes, max_rows: int, width: int) -> Any:
    """Lenient about NaN and huge numbers, so that the checks can name the feature that holds one."""
    # Once parsed, a container costs 30 times its bytes, and a short value 10 times.
    arrays, objects, values, keys = (
        sum(body.count(mark, at, at + _PART_BYTES) for at in range(0, len(body), _PART_BYTES)) for mark in b"[{,:"
    )
    if max(arrays + objects - 2 * max_rows, values - max_rows * width, keys - objects * width) > _SPARE_ITEMS:
        raise LimitError(f"The body has too many values. The limit is {max_rows:,} rows, each of {width:,}.")
    try:
        # Hooks written in Python let other threads run during a long parse.
        return json.loads(body, object_hook=lambda found: found, parse_int=_whole_number, parse_float=_fraction)
    except json.JSONDecodeError as error:
        message = f"The body is not JSON: {error.msg} at line {error.lineno}, column {error.colno}."
    except (UnicodeError, RecursionError):
        message = "The body is not UTF-8 JSON, or is nested too deeply."
    raise RecordError([Problem((), message, "json_invalid")])


def _whole_number(digits: str) -> float:
    return int(digits) if len(digits) < 300 else float(digits)


def _fraction(digits: str) -> float:
    return float(digits)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
