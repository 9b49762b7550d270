"""A shortcut for the CSV that programs write: exactly the features' names, then nothing but numbers."""

import struct
from collections.abc import Sequence

import msgspec
import numpy as np

from nearkin.arrays import Floats
from nearkin.schema.feature import Feature

_MOST_BYTES = 2**20  # Decoding holds the GIL.
_ROWS = msgspec.json.Decoder(list[list[float]])


def plain_numbers(body: bytes, features: Sequence[Feature]) -> Floats | None:
    """What the reader would give, four times sooner. None for any other body, which is then the reader's."""
    header, _, lines = body.partition(b"\n") if len(body) <= _MOST_BYTES else (b"", b"", b"")
    if not lines or b"[" in lines or any(feature.categories for feature in features):
        return None
    if b"\r" in lines and lines.count(b"\r") != lines.count(b"\r\n"):  # A line end to the reader, a space to JSON.
        return None
    if header.rstrip(b"\r").split(b",") != [feature.name.encode() for feature in features]:
        return None
    pack = struct.Struct(f"{len(features)}d").pack
    try:
        rows = _ROWS.decode(b"[[%b]]" % lines.rstrip().replace(b"\n", b"],["))
        return np.frombuffer(b"".join([pack(*row) for row in rows])).reshape(len(rows), -1)
    except (msgspec.DecodeError, struct.error):
        return None
