"""A shortcut for the CSV that programs write: exactly the features' names, then only numbers."""

import numpy as np

from nearkin.arrays import Floats
from nearkin.schema.feature import Feature
from nearkin.schema.number_scan import scan_numbers
from nearkin.schema.records import Schema


def read_plain_csv(body: bytes, schema: Schema, max_rows: int) -> Floats | None:
    """The values that the reader would give, ten times sooner. None for any other body."""
    header = body[: body.find(b"\n") + 1]
    line_end = b"\r\n" if header.endswith(b"\r\n") else b"\n"
    names = [name.encode() for name in schema.names]
    if header.removesuffix(line_end).split(b",") != names:
        return None
    if not all(map(_is_plain, schema.features)):
        return None
    stop = len(body) - len(line_end) * body.endswith(line_end)
    separators = [b","] * (len(names) - 1) + [line_end]
    lines = memoryview(body)[len(header) : stop]
    numbers = scan_numbers(lines, separators, gap=b"", most_rows=max_rows)
    if numbers is None:
        return None
    starting_with_gaps = numbers[np.isnan(numbers[:, 0])]
    if np.isnan(starting_with_gaps).all(axis=1).any():
        return None  # A row of gaps is a blank line to the reader.
    return schema.parse_matrix(numbers)


def _is_plain(feature: Feature) -> bool:
    """Whether `1.234` means to it what it means to JSON."""
    decimal, thousands, _ = feature.separators
    return feature.kind.keeps_numbers and decimal != "," and thousands != "."
