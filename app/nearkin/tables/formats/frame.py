"""Data frames to rows of cells."""

from nearkin.errors import TableError
from nearkin.schema.cells import as_cell
from nearkin.schema.frames import DataFrame, as_array, as_column, column_names
from nearkin.tables.formats.source import Source, of_columns


def open_frame(frame: DataFrame) -> Source:
    keys = column_names(frame)
    if not keys or len(set(map(str, keys))) < len(keys):
        raise TableError("The data frame needs columns, each with a name of its own.")
    columns = {str(key): list(map(as_cell, as_column(as_array(frame[key])))) for key in keys}
    return of_columns(columns)
