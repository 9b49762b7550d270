"""Well-formed JSON records to rows of values, in a single pass. The parser explains all others."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import astuple

from nearkin.schema.kind import Kind

Row = Sequence[Any]

_NO_FIELD_NAME = re.compile(r'["\\\x00-\x1f]')  # msgspec cannot name a field with these.
_SCALAR = str | float | bool | None | UnsetType


class TypedDecoder:
    """Each method raises one of `DECODE_ERRORS` for a body that is not well formed."""

    def __init__(self, kinds: Mapping[str, Kind], ignored: Sequence[str]) -> None:
        self._width = len(kinds)
        self._has_ignored = bool(ignored)
        record_type = _record_type(kinds, ignored)
        self._record_decoder = msgspec.json.Decoder(record_type)
        self._array_decoder = msgspec.json.Decoder(list[record_type])  # type: ignore[valid-type]

    @staticmethod
    def can_name(key: str) -> bool:
        return not _NO_FIELD_NAME.search(key)

    def records(self, bodies: Sequence[bytes]) -> list[Row]:
        """Each body is one record."""
        return self._rows(list(map(self._record_decoder.decode, bodies)), bodies)

    def array(self, body: bytes) -> list[Row]:
        return self._rows(self._array_decoder.decode(body), [body])

    def _rows(self, records: list[Any], bodies: Sequence[bytes]) -> list[Row]:
        width = self._width
        rows: list[Row] = list(map(astuple, records))
        keys = len(rows) * width
        if self._has_ignored:
            keys += sum(value is not UNSET for row in rows for value in row[width:])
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
