"""A shortcut for the CSV that programs write: exactly the features' names, then only numbers."""

import msgspec

from nearkin.arrays import Floats, float_matrix
from nearkin.schema.feature import Feature
from nearkin.schema.records import Schema

_MOST_BYTES = 2**20  # Decoding holds the GIL.
_ROWS = msgspec.json.Decoder(list[list[float]])


def read_plain_csv(body: bytes, schema: Schema) -> Floats | None:
    """The values that the reader would give, four times sooner. None for any other body."""
    if len(body) > _MOST_BYTES or not all(map(_is_plain, schema.features)):
        return None
    header, _, lines = body.partition(b"\n")
    if header.rstrip(b"\r").split(b",") != [name.encode() for name in schema.names]:
        return None
    # A lone CR is a line end to the reader, and a space to JSON.
    has_lone_cr = b"\r" in lines and lines.count(b"\r") != lines.count(b"\r\n")
    if has_lone_cr or b"[" in lines:
        return None
    as_json = b"[[%b]]" % lines.rstrip().replace(b"\n", b"],[")
    try:
        numbers = float_matrix(_ROWS.decode(as_json), len(schema.features))
    except ValueError:
        return None
    return schema.parse_matrix(numbers)


def _is_plain(feature: Feature) -> bool:
    """Whether `1.234` means to it what it means to JSON."""
    decimal, thousands, _ = feature.separators
    return feature.kind.keeps_numbers and decimal != "," and thousands != "."
