"""Records from JSON or from dictionaries. Here types are strict: `"5"` is no number."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import astuple, replace

from nearkin.errors import Problem, RecordError, shorten
from nearkin.schema.cells import UNREADABLE, Cell, as_cell
from nearkin.schema.json_text import (
    DECODE_ERRORS,
    RepeatingObject,
    Shape,
    array_parts,
    check_rows,
    load_json,
)
from nearkin.schema.kind import Kind
from nearkin.schema.names import SimilarNames
from nearkin.schema.notation import is_number
from nearkin.schema.records import BLOCK_CELLS, EXPLAINED_ROWS, Records, Schema
from nearkin.schema.typed_json import TypedDecoder

_MOST_PROBLEMS = 50  # For one record.
_BETWEEN_OBJECTS = re.compile(rb"\}\s*,(?=\s*\{)")


class RecordParser:
    """A record has a key for each feature, with a value of its kind's `json_type`.

    It may also have keys that are `ignored`, such as the training table's id.
    """

    def __init__(self, schema: Schema, ignored: Iterable[str] = ()) -> None:
        self._schema = schema
        self._kinds = schema.kinds
        self.ignored = [key for key in dict.fromkeys(ignored) if key not in self._kinds]
        self._known_keys = {*self._kinds, *self.ignored}
        self._similar = SimilarNames(schema.names)
        self._row_type = _row_type(kind.json_type for kind in self._kinds.values())
        self._typed = None
        if all(map(TypedDecoder.can_name, self._kinds)):
            ignored = list(filter(TypedDecoder.can_name, self.ignored))
            self._typed = TypedDecoder(self._kinds, ignored)

    def parse_json(self, bodies: Sequence[bytes]) -> Records:
        """Each body is one record."""
        if self._typed:
            try:
                return Records(self._schema.parse_rows(self._typed.records(bodies)))
            except DECODE_ERRORS:
                pass  # The slower way says what is wrong.
        return Records.concatenate(list(map(self._parse_leniently, bodies)))

    def _parse_leniently(self, body: bytes) -> Records:
        try:
            return self.parse([load_json(body, Shape(1, len(self._known_keys)))])
        except RecordError as error:
            return Records.refused({0: error.problems}, len(self._kinds))

    def parse_json_array(self, body: bytes, max_rows: int) -> list[Records]:
        """In consecutive parts, so that rows which hold no record take no room."""
        numbers = self._typed.numbers(body, max_rows) if self._typed else None
        if numbers is not None:
            return [Records(self._schema.parse_matrix(numbers))]
        shape = Shape(max_rows, len(self._known_keys))
        decode_typed = self._typed.array if self._typed else None
        step = max(1, BLOCK_CELLS // len(self._kinds))
        parts = []
        rows = refused = 0
        for items, is_typed in array_parts(body, _BETWEEN_OBJECTS, decode_typed, shape):
            rows += len(items)
            check_rows(rows, max_rows)
            if is_typed:
                parts.append(Records(self._schema.parse_rows(items)))
                continue
            for start in range(0, len(items), step):
                parts.append(self.parse(items[start : start + step], EXPLAINED_ROWS - refused))
                refused += len(parts[-1].problems)
        return parts

    def parse(self, records: Iterable[Any], explained_rows: int = EXPLAINED_ROWS) -> Records:
        """Bad rows after the first `explained_rows` get only their first problem."""
        rows = []
        problems: dict[int, list[Problem]] = {}
        for at, record in enumerate(records):
            rows.append(self._typed_row(record))
            if rows[-1] is None:
                explain = len(problems) < explained_rows
                found = self._problems(record, suggest=explain)
                problems[at] = list(islice(found, _MOST_PROBLEMS if explain else 1))
        if problems and len(problems) == len(rows):
            return Records.refused(problems, len(self._kinds))
        blank = [None] * len(self._kinds)
        return Records(self._schema.parse_rows([row or blank for row in rows]), problems)

    def _typed_row(self, record: Any) -> Sequence[Any] | None:
        if not isinstance(record, Mapping) or isinstance(record, RepeatingObject):
            return None
        if not self._kinds.keys() <= record.keys() <= self._known_keys:
            return None
        values = [_builtin(record[name]) for name in self._kinds]
        try:
            return astuple(msgspec.convert(values, self._row_type))
        except DECODE_ERRORS:
            # An unreadable value is left to the range check, which names other bad ones too.
            row = list(map(_usual_json, values, self._kinds.values()))
            unreadable = (raw for raw, read in zip(values, row, strict=True) if read is UNREADABLE)
            return None if any(map(_is_quoted, unreadable)) else row

    def _problems(self, record: Any, suggest: bool) -> Iterator[Problem]:
        if not isinstance(record, Mapping):
            message = "A record must be an object with a value for each feature."
            yield Problem((), message, "dict_type")
            return
        for key in record.repeated if isinstance(record, RepeatingObject) else ():
            message = "This key is given more than once. Send one value for it."
            yield Problem((shorten(key),), message, "repeated_key")
        unknown = (str(key) for key in record if key not in self._known_keys)
        for key in islice(unknown, _MOST_PROBLEMS // 2):
            hint = self._similar.hint(key, taken=record) if suggest else ""
            message = f"The model has no such feature.{hint}"
            yield Problem((shorten(key),), message, "extra_forbidden")
        for name, kind in self._kinds.items():
            if name not in record:
                message = f"{name} is absent. Send null if it was not measured."
                yield Problem((name,), message, "missing")
            elif _usual_json(record[name], kind) is UNREADABLE:
                yield _wrong_type(name, record[name], kind)


def _is_quoted(value: Any) -> bool:
    return isinstance(value, str) and is_number(value) and "," not in value


def _wrong_type(name: str, value: Any, kind: Kind) -> Problem:
    problem = kind.wrong_type(name)
    if _is_quoted(value):
        return replace(problem, msg=f"{name} is text. Send it as a number, without the quotes.")
    return problem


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


def _builtin(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
