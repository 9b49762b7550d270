"""One row that was copied from a spreadsheet, with or without its headings."""

import math

from nearkin.errors import TableError
from nearkin.model.fitted import Fitted
from nearkin.schema.categorical import UNSEEN
from nearkin.schema.cells import cell_text
from nearkin.schema.kind import JsonValue
from nearkin.tables.formats import packed_size
from nearkin.tables.formats.delimiter import split_lines
from nearkin.tables.layout.header import Expected
from nearkin.tables.reader import ReadOptions, open_table
from nearkin.tables.records import RecordReader
from nearkin.tables.write.csv_text import csv_columns

_MOST_BYTES = 500_000
_ONE_ROW = "Paste one row, or its headings and one row. For more, score a file."


def read_pasted(fitted: Fitted, body: bytes) -> tuple[dict[str, JsonValue], bool]:
    """By feature, and whether there were headings. A cell that cannot be read stays as it is."""
    schema = fitted.dataset.schema
    if len(body) > _MOST_BYTES or body.startswith(packed_size.SIGNATURES):
        raise TableError(_ONE_ROW)
    text = body.decode(errors="replace").rstrip("\r\n")
    has_headings = len(text.splitlines()) > 1
    if not has_headings:
        text = _with_headings(text, schema.names)
    options = ReadOptions(encoding="utf-8", all_rows=True)
    with open_table(text.encode(), options, Expected(features=schema.names)) as table:
        reader = RecordReader(table, schema, fitted.ranges.plausible)
        chunk = next(table.chunks(most_rows=2), None)
    if chunk is None or len(chunk) > 1:
        raise TableError(_ONE_ROW)
    if chunk.ragged:
        raise TableError("The row has more or fewer cells than there are headings.")
    values: dict[str, JsonValue] = {}
    for position, (feature, notation) in reader.columns.items():
        cell = chunk.rows[0][position]
        value = feature.kind.parse(cell, notation)
        if math.isinf(value) or (feature.categories and value == UNSEEN):
            values[feature.name] = cell_text(cell)
        else:
            values[feature.name] = None if math.isnan(value) else feature.kind.format(value)
    return values, has_headings


def _with_headings(line: str, names: list[str]) -> str:
    delimiter = next((each for each in "\t;," if each in line and len(names) > 1), "\t")
    cells = len(next(split_lines([line[:100_000]], delimiter), []))
    if cells != len(names):
        raise TableError(
            f"The row has {cells:,} cells, and the form {len(names):,} fields. "
            "Copy its headings too, so that they can be matched by name."
        )
    return csv_columns(zip(names), delimiter) + line
