"""Answers as an xlsx workbook, in which numbers are numbers and text stays text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import IO, Any

import xlsxwriter

from nearkin.errors import TableError
from nearkin.schema.cells import Cell

MAX_ROWS = 1_048_576
_MAX_COLUMNS = 16_384
_MAX_CHARACTERS = 32_767
_ISO_DATE = re.compile(r"(?:19|20)\d\d-\d\d-\d\d(?P<time>[ T]\d\d:\d\d:\d\d)?")


class WorkbookWriter:
    """Holds the sheet in memory until it is closed, so that no draft of it is on disk."""

    def __init__(self, output: IO[bytes], header: Sequence[str]) -> None:
        if len(header) > _MAX_COLUMNS:
            raise _too_large(f"{_MAX_COLUMNS:,} columns")
        self._book = xlsxwriter.Workbook(output, {"in_memory": True, "use_zip64": True})
        self._sheet = self._book.add_worksheet("Answers")
        self._date = self._book.add_format({"num_format": "yyyy-mm-dd"})
        self._time = self._book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._sheet.freeze_panes(1, 0)
        bold = self._book.add_format({"bold": True})
        for at, name in enumerate(header):
            self._sheet.write_string(0, at, name, bold)
            self._sheet.set_column(at, at, min(max(len(name) + 2, 12), 40))
        self._rows = 1

    def add(self, columns: Sequence[Sequence[Cell]]) -> None:
        if self._rows + len(columns[0]) > MAX_ROWS:
            raise _too_large(f"{MAX_ROWS:,} rows")
        for at, cells in enumerate(columns):
            for row, cell in enumerate(cells, self._rows):
                self._write(row, at, cell)
        self._rows += len(columns[0])

    def close(self) -> None:
        try:
            self._book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # The OSError, which the caller knows how to word.

    def _write(self, row: int, column: int, cell: Any) -> None:
        if cell is None or cell == "":
            return
        if not isinstance(cell, str) and abs(cell) < 1e15:  # A sheet keeps only 15 digits.
            self._sheet.write_number(row, column, cell)
            return
        text = str(cell)
        if len(text) > _MAX_CHARACTERS:
            raise _too_large(f"{_MAX_CHARACTERS:,} characters in a cell")
        if date := _ISO_DATE.fullmatch(text):
            with suppress(ValueError):
                style = self._time if date["time"] else self._date
                self._sheet.write_datetime(row, column, datetime.fromisoformat(text), style)
                return
        self._sheet.write_string(row, column, text)


def _too_large(limit: str) -> TableError:
    return TableError(f"A workbook holds at most {limit}. Ask for CSV instead.")
