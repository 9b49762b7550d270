"""Well-formed JSON records to rows of values, in a single pass. The parser explains all others."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import chain, islice, pairwise
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import astuple

from nearkin.arrays import Floats
from nearkin.schema.kind import Kind
from nearkin.schema.number_scan import JSON_VALUE, scan_numbers

Row = Sequence[Any]

_NO_FIELD_NAME = re.compile(r'["\\\x00-\x1f]')  # msgspec cannot name a field with these.
_VALUE = re.compile(rb'"\s*:\s*(%b)' % JSON_VALUE.pattern)
_WORTH_SCANNING = 20_000  # Bytes.
_MOST_SLOTS = 20_000
_SCALAR = str | float | bool | None | UnsetType


class TypedDecoder:
    """`records` and `array` raise one of `DECODE_ERRORS` for a body that is not well formed."""

    def __init__(self, kinds: Mapping[str, Kind], ignored: Sequence[str]) -> None:
        self._width = len(kinds)
        self._keeps_numbers = all(kind.keeps_numbers for kind in kinds.values())
        self._record_decoder = msgspec.json.Decoder(_record_type(kinds, ()))
        # A field that is absent costs about as much as one that is read.
        wider = _record_type(kinds, ignored)
        self._wider_decoder = msgspec.json.Decoder(wider)
        self._array_decoder = msgspec.json.Decoder(list[wider])  # type: ignore[valid-type]

    @staticmethod
    def can_name(key: str) -> bool:
        return not _NO_FIELD_NAME.search(key)

    def records(self, bodies: Sequence[bytes]) -> list[Row]:
        """Each body is one record."""
        try:
            records = list(map(self._record_decoder.decode, bodies))
        except msgspec.ValidationError:
            records = list(map(self._wider_decoder.decode, bodies))
        return self._rows(records, bodies)

    def array(self, body: bytes) -> list[Row]:
        return self._rows(self._array_decoder.decode(body), [body])

    def numbers(self, body: bytes, max_rows: int) -> Floats | None:
        """The same for an array whose records differ in their numbers alone. Else None."""
        if not self._keeps_numbers or len(body) < _WORTH_SCANNING:
            return None
        values = list(islice(_VALUE.finditer(body, 0, body.find(b"}") + 1), _MOST_SLOTS))
        following = _VALUE.search(body, values[-1].end()) if values else None
        if following is None:
            return None
        pairs = pairwise([*values, following])
        separators = [body[one.end(1) : other.start(1)] for one, other in pairs]
        start = values[0].start(1)
        stop = len(body.rstrip(b"]} \t\r\n"))
        places = self._places(body[:start], separators, body[stop:])
        if places is None:
            return None
        text = memoryview(body)[start:stop]
        numbers = scan_numbers(text, separators, gap=b"null", most_rows=max_rows)
        return None if numbers is None else numbers.take(places, axis=1)

    def _places(self, opening: bytes, separators: list[bytes], closing: bytes) -> list[int] | None:
        """By feature, which of a record's numbers it is: two records are decoded to find out."""
        slots = len(separators)
        numbered = [b"%d.5%b" % pair for pair in enumerate([*separators, *separators[:-1], b""])]
        try:
            first, second = self.array(b"".join([opening, *numbered, closing]))
            are_slots = all(b - a == slots for a, b in zip(first, second, strict=True))
        except (msgspec.DecodeError, ValueError, TypeError):
            return None
        return list(map(int, first)) if are_slots else None

    def _rows(self, records: list[Any], bodies: Sequence[bytes]) -> list[Row]:
        width = self._width
        rows: list[Row] = list(map(astuple, records))
        keys = len(rows) * width
        if rows and len(rows[0]) > width:
            others = [value for row in rows for value in row[width:]]
            keys += len(others) - others.count(UNSET)
            rows = [row[:width] for row in rows]
        # msgspec keeps the last of a repeated key. Each key has a colon, but so may a text.
        if b"".join(bodies).count(b":") > keys and sum(map(_count_keys, bodies)) > keys:
            raise msgspec.ValidationError("A key is repeated.")
        return rows


def _count_keys(body: bytes) -> int:
    counts = json.loads(body, object_pairs_hook=len)
    return sum(counts) if isinstance(counts, list) else int(counts)


def _record_type(kinds: Mapping[str, Kind], ignored: Sequence[str]) -> Any:
    keys = {f"f{at}": key for at, key in enumerate(chain(kinds, ignored))}
    fields: list[Any] = [
        (field, kinds[key].json_type) if key in kinds else (field, _SCALAR, UNSET)
        for field, key in keys.items()
    ]
    return msgspec.defstruct("Record", fields, rename=keys, forbid_unknown_fields=True, gc=False)
