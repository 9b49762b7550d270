"""Workbooks to rows of cells."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, BinaryIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from nearkin.errors import TableError, did_you_mean, listing, shorten
from nearkin.schema.cells import Cell, is_blank
from nearkin.schema.names import name_key
from nearkin.tables.formats.source import Row, Source, check_width, numbered_batches, rows_per_chunk

IsWanted = Callable[[Iterator[Row]], bool]


def open_workbook(file: BinaryIO, name: str | None, is_wanted: IsWanted) -> Source:
    """Read the named sheet, else the first whose rows are wanted, else the largest."""
    try:
        with CalamineWorkbook.from_filelike(file) as book:
            sheet = _best_sheet(book, is_wanted) if name is None else _named_sheet(book, name)
            others = [other for other in book.sheet_names if other != sheet.name]
    except CalamineError:
        raise TableError(
            "This is not a workbook that can be opened: it is damaged, has a password, or is "
            "another kind of archive. Save it again as xlsx or CSV."
        ) from None
    check_width(sheet.width)
    batches = numbered_batches(_batches(sheet))
    source = Source(batches=batches, height=sheet.total_height + 1, is_grid=True)
    if others and name is None:
        note = f"Read sheet '{sheet.name}' and skipped {listing(others)}; --sheet picks another."
        source.notes.append(note)
    return source


def _named_sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    names = book.sheet_names
    by_number = {str(number): known for number, known in enumerate(names, 1)}
    by_key = by_number | {name_key(known): known for known in names}
    found = name if name in names else by_key.get(name_key(name))
    if found is None:
        hint = did_you_mean(name, names)
        raise TableError(f"There is no sheet '{shorten(name)}'.{hint} Sheets: {listing(names)}.")
    return book.get_sheet_by_name(found, load_merged_cells=False)


def _best_sheet(book: CalamineWorkbook, is_wanted: IsWanted) -> CalamineSheet:
    worksheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    worksheets.sort(key=lambda about: about.visible != SheetVisibleEnum.Visible)
    filled = []
    for about in worksheets:
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        if is_wanted(_rows(sheet)):
            return sheet
        if not all(is_blank(cell) for row in _rows(sheet) for cell in row):
            filled.append(sheet)
    if not filled:
        raise TableError("The workbook is empty. It needs a header row and a row for each record.")
    return max(filled, key=lambda sheet: sheet.height * sheet.width)


def _batches(sheet: CalamineSheet) -> Iterator[list[Row]]:
    rows = _rows(sheet)
    while batch := list(islice(rows, rows_per_chunk(sheet.width))):
        yield batch


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.start:
        for row in sheet.iter_rows(preserve_errors=True):
            yield list(map(_cell, row))


def _cell(value: Any) -> Cell:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, str | int | float):
        return value
    return value.value if isinstance(value, CellError) else str(value)
