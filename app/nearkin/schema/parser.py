"""Records from JSON or from dictionaries. Here types are strict: `"5"` is no number."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import astuple

from nearkin.errors import Problem, RecordError, did_you_mean, shorten
from nearkin.schema.cells import UNREADABLE, Cell, as_cell
from nearkin.schema.json_text import DECODE_ERRORS, Shape, array_parts, check_rows, load_json
from nearkin.schema.kind import Kind
from nearkin.schema.records import EXPLAINED_ROWS, Records, Schema

_MOST_PROBLEMS = 50  # For one record.
_BETWEEN_OBJECTS = re.compile(rb"\}\s*,(?=\s*\{)")
_NO_FIELD_NAME = re.compile(r'["\\\x00-\x1f]')  # msgspec cannot name a field with these.


class RecordParser:
    """A record has a key for each feature, with a value of its kind's `json_type`."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._kinds = {feature.name: feature.kind for feature in schema.features}
        self._row_type = _row_type(kind.json_type for kind in self._kinds.values())
        self._record_decoder = self._array_decoder = None
        if not any(map(_NO_FIELD_NAME.search, self._kinds)):
            record_type = _record_type(self._kinds)
            self._record_decoder = msgspec.json.Decoder(record_type)
            self._array_decoder = msgspec.json.Decoder(list[record_type])  # type: ignore[valid-type]

    def parse_json(self, bodies: Sequence[bytes]) -> Records:
        """Each body is one record."""
        if self._record_decoder:
            try:
                rows = [astuple(self._record_decoder.decode(body)) for body in bodies]
                return Records(self._schema.parse_rows(rows))
            except DECODE_ERRORS:
                pass  # The slower way says what is wrong.
        return Records.concatenate(list(map(self._parse_leniently, bodies)))

    def _parse_leniently(self, body: bytes) -> Records:
        try:
            return self.parse([load_json(body, Shape(1, len(self._kinds)))])
        except RecordError as error:
            return Records(np.full((1, len(self._kinds)), np.nan), {0: error.problems})

    def parse_json_array(self, body: bytes, max_rows: int) -> Records:
        shape = Shape(max_rows, len(self._kinds))
        parts = []
        rows = refused = 0
        for items, is_typed in array_parts(body, _BETWEEN_OBJECTS, self._array_decoder, shape):
            rows += len(items)
            check_rows(rows, max_rows)
            if is_typed:
                parts.append(Records(self._schema.parse_rows(list(map(astuple, items)))))
            else:
                parts.append(self.parse(items, EXPLAINED_ROWS - refused))
                refused += len(parts[-1].problems)
        return Records.concatenate(parts)

    def parse(self, records: Iterable[Any], explained_rows: int = EXPLAINED_ROWS) -> Records:
        """Bad rows after the first `explained_rows` get only their first problem."""
        rows = []
        problems: dict[int, list[Problem]] = {}
        blank = [None] * len(self._kinds)
        for at, record in enumerate(records):
            row = self._typed_row(record)
            if row is None:
                explain = len(problems) < explained_rows
                found = self._problems(record, suggest=explain)
                problems[at] = list(islice(found, _MOST_PROBLEMS if explain else 1))
            rows.append(row or blank)
        return Records(self._schema.parse_rows(rows), problems)

    def _typed_row(self, record: Any) -> Sequence[Any] | None:
        if not isinstance(record, Mapping) or record.keys() != self._kinds.keys():
            return None
        values = [_builtin(record[name]) for name in self._kinds]
        try:
            return astuple(msgspec.convert(values, self._row_type))
        except DECODE_ERRORS:
            row = list(map(_usual_json, values, self._kinds.values()))
            return None if any(value is UNREADABLE for value in row) else row

    def _problems(self, record: Any, suggest: bool) -> Iterator[Problem]:
        if not isinstance(record, Mapping):
            message = "A record must be an object with a value for each feature."
            yield Problem((), message, "dict_type")
            return
        absent = [name for name in self._kinds if name not in record]
        unknown = (str(key) for key in record if key not in self._kinds)
        for key in islice(unknown, _MOST_PROBLEMS // 2):
            hint = did_you_mean(key, absent or self._kinds) if suggest else ""
            message = f"The model has no such feature.{hint}"
            yield Problem((shorten(key),), message, "extra_forbidden")
        for name, kind in self._kinds.items():
            if name not in record:
                message = f"{name} is absent. Send null if it was not measured."
                yield Problem((name,), message, "missing")
            elif _usual_json(record[name], kind) is UNREADABLE:
                yield kind.wrong_type(name)


def json_cells(values: list[Any], kind: Kind, *, may_be_text: bool) -> list[Cell]:
    """One feature's JSON values as cells. Those that a record could not hold are UNREADABLE."""
    kinds_of_value = set(map(type, values))
    if may_be_text and kinds_of_value == {str}:
        return values
    return [
        value if may_be_text and isinstance(value, str) else as_cell(_usual_json(value, kind))
        for value in values
    ]


def _usual_json(value: Any, kind: Kind) -> Any:
    """A value of the kind's `json_type` that means the same, or else UNREADABLE itself."""
    if _is_of_type(value, kind.json_type):
        return value
    number = kind.parse_other_json(_builtin(value))
    return UNREADABLE if math.isinf(number) else number


def _is_of_type(value: Any, json_type: Any) -> bool:
    try:
        msgspec.convert([_builtin(value)], _cell_type(json_type))
    except DECODE_ERRORS:
        return False
    return True


@cache
def _cell_type(json_type: Any) -> Any:
    return _row_type([json_type])


def _row_type(json_types: Iterable[Any]) -> Any:
    """A struct, because msgspec works out any other type afresh at each conversion."""
    fields = [(f"f{at}", json_type) for at, json_type in enumerate(json_types)]
    return msgspec.defstruct("Row", fields, array_like=True, gc=False)


def _record_type(kinds: Mapping[str, Kind]) -> Any:
    """The same types by name, which reads a well-formed body in a single pass."""
    names = {f"f{at}": name for at, name in enumerate(kinds)}
    fields = [(field, kinds[name].json_type) for field, name in names.items()]
    return msgspec.defstruct("Record", fields, rename=names, forbid_unknown_fields=True, gc=False)


def _builtin(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
