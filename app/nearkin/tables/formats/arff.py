"""Weka's ARFF files to rows of cells."""

import html
import io
import re
from typing import Any, BinaryIO

from nearkin.errors import TableError
from nearkin.schema.cells import Cell, as_cell
from nearkin.tables.formats.source import Source, of_columns

SIGNATURE = re.compile(rb"(?:\xef\xbb\xbf)?(?:[ \t\r]*(?:%[^\n]*)?\n)*[ \t]*@relation\s", re.I)


def open_arff(file: BinaryIO, encoding: str | None) -> Source:
    from scipy.io.arff import ArffError, loadarff

    try:
        text = file.read().decode(encoding or "utf-8-sig")
        # SciPy keeps names of categories as ASCII.
        escaped = text.replace("&", "&amp;").encode("ascii", "xmlcharrefreplace").decode()
        data, about = loadarff(io.StringIO(escaped, newline=None))
    except (ArffError, ValueError, LookupError, NotImplementedError, StopIteration):
        raise TableError(
            "This ARFF file cannot be read: it is damaged, is not UTF-8, or has string attributes "
            "or sparse rows. Save it as CSV."
        ) from None
    columns = {html.unescape(name): list(map(_cell, data[name].tolist())) for name in about.names()}
    return of_columns(columns)


def _cell(value: Any) -> Cell:
    cell = as_cell(value)
    return html.unescape(cell) if isinstance(cell, str) else cell
