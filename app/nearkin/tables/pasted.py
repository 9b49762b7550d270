"""One row that was copied from a spreadsheet, with or without its headings."""

import csv
import io
import math

from nearkin.errors import TableError, counted
from nearkin.model.fitted import Fitted
from nearkin.schema.amounts import split_amount
from nearkin.schema.categorical import UNSEEN
from nearkin.schema.feature import Feature
from nearkin.schema.kind import JsonValue
from nearkin.schema.names import NameIndex
from nearkin.schema.notation import Notation
from nearkin.tables.layout.header import Expected
from nearkin.tables.reader import ReadOptions, open_table
from nearkin.tables.records import record_reader
from nearkin.tables.write.csv_text import csv_columns

_MOST_BYTES = 130_000  # So that no cell passes the csv module's limit.
_ONE_ROW = "Paste one row of values, alone or under its headings. For more, score a file."


def read_pasted(fitted: Fitted, body: bytes) -> tuple[dict[str, JsonValue], bool]:
    """By feature, and whether there were headings. A feature without a heading is left out."""
    schema = fitted.dataset.schema
    if len(body) > _MOST_BYTES:
        raise TableError(_ONE_ROW)
    text = body.decode(errors="replace").strip("\r\n")
    first_line = text.partition("\n")[0] if len(schema.names) > 1 else ""
    delimiter = next((each for each in "\t;," if each in first_line), "\t")
    rows = list(csv.reader(io.StringIO(text, newline=None), delimiter=delimiter))
    places = NameIndex(rows[0]).find_all(schema.names) if rows else {}
    by_name = bool(places)
    if len(rows) != 1 + by_name:
        raise TableError(_ONE_ROW)
    if len(rows[-1]) != len(rows[0]):
        raise TableError("The row has more or fewer cells than there are headings.")
    if not by_name and len(rows[0]) != len(schema.names):
        raise TableError(
            f"The row has {counted(len(rows[0]), 'cell')}, and the form "
            f"{counted(len(schema.names), 'field')}. Copy its headings too, to match them by name."
        )
    places = places or {name: at for at, name in enumerate(schema.names)}
    # An empty table with this delimiter tells how a file's cells would be read.
    header = csv_columns(zip(schema.names), delimiter).encode()
    expected = Expected(features=schema.names)
    with open_table(header, ReadOptions(encoding="utf-8"), expected) as table:
        reader = record_reader(table, fitted)
    values = {
        feature.name: _shown(rows[-1][places[feature.name]].strip(), feature, notation)
        for feature, notation in reader.columns.values()
        if feature.name in places
    }
    return values, by_name


def _shown(cell: str, feature: Feature, notation: Notation) -> JsonValue:
    """A limit such as `<5`, and a cell that cannot be read, stay as they are."""
    value = feature.kind.parse(cell, notation)
    amount = None if feature.categories else split_amount(cell)
    if math.isinf(value) or (feature.categories and value == UNSEEN) or (amount and amount.side):
        return cell
    return None if math.isnan(value) else feature.kind.format(value)
