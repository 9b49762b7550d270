"""Workbooks to rows of cells."""

import io
from collections.abc import Callable, Iterator
from functools import partial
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
from nearkin.schema.cells import Cell, as_cell, is_blank
from nearkin.schema.names import name_key
from nearkin.tables.formats.sheet_extent import check_extent
from nearkin.tables.formats.source import Row, Source, check_width, in_batches, numbered_batches

IsWanted = Callable[[Iterator[Row]], bool]


def open_workbook(file: BinaryIO, name: str | None, is_wanted: IsWanted, is_own: bool) -> Source:
    """Read the named sheet, else the first whose rows are wanted, else the largest.

    Only the user's own file is believed when it says that a sheet is small.
    """
    content = file.read()
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            sheet_of = partial(_sheet, book, content, is_own)
            if name is None:
                sheet = _best_sheet(book, sheet_of, is_wanted)
            else:
                sheet = sheet_of(_sheet_name(book, name))
            others = [other for other in book.sheet_names if other != sheet.name]
    except CalamineError:
        raise TableError(
            "This is not a workbook that can be opened: it is damaged, has a password, or is "
            "another kind of archive. Save it again as xlsx or CSV."
        ) from None
    check_width(sheet.width)
    batches = numbered_batches(in_batches(_rows(sheet), sheet.width))
    source = Source(batches=batches, height=sheet.total_height + 1, is_grid=True, is_workbook=True)
    if others and name is None:
        note = f"Read sheet '{sheet.name}' and skipped {listing(others)}; --sheet picks another."
        source.notes.append(note)
    return source


def _sheet(book: CalamineWorkbook, content: bytes, is_own: bool, name: str) -> CalamineSheet:
    check_extent(io.BytesIO(content), name, takes_its_word=is_own)
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _sheet_name(book: CalamineWorkbook, name: str) -> str:
    names = book.sheet_names
    by_number = {str(number): known for number, known in enumerate(names, 1)}
    by_key = by_number | {name_key(known): known for known in names}
    found = name if name in names else by_key.get(name_key(name))
    if found is None:
        hint = did_you_mean(name, names)
        raise TableError(f"There is no sheet '{shorten(name)}'.{hint} Sheets: {listing(names)}.")
    return found


def _best_sheet(
    book: CalamineWorkbook, sheet_of: Callable[[str], CalamineSheet], is_wanted: IsWanted
) -> CalamineSheet:
    worksheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    worksheets.sort(key=lambda about: about.visible != SheetVisibleEnum.Visible)
    filled = []
    for about in worksheets:
        sheet = sheet_of(about.name)
        if is_wanted(_rows(sheet)):
            return sheet
        if not all(is_blank(cell) for row in _rows(sheet) for cell in row):
            filled.append(sheet)
    if not filled:
        raise TableError("The workbook is empty. It needs a header row and a row for each record.")
    return max(filled, key=lambda sheet: sheet.height * sheet.width)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    number = 1
    try:
        for row in sheet.iter_rows(preserve_errors=True) if sheet.start else ():
            yield list(map(_cell, row))
            number += 1
    except BaseException as error:  # A panic of the reader's Rust code is no Exception.
        if type(error).__name__ not in ("OverflowError", "PanicException"):
            raise
        raise TableError(
            f"Row {number} has a number that is far too large for its date or time format. "
            "Correct the cell, or its format."
        ) from None


def _cell(value: Any) -> Cell:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, str | int | float):
        return value
    return value.value if isinstance(value, CellError) else as_cell(value)
