"""Workbooks to rows of cells."""

from collections.abc import Iterator, Sequence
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

from nearkin.errors import TableError, did_you_mean, shorten
from nearkin.schema.names import listing, name_key
from nearkin.tables.formats.source import CHUNK_CELLS, Batch, Row, Source, check_width
from nearkin.tables.layout.header import SEARCHED_ROWS, find_layout, reach


def open_workbook(file: BinaryIO, name: str | None, wanted: Sequence[str]) -> Source:
    """Read the named sheet, else the first whose header has the wanted columns, else the largest."""
    try:
        with CalamineWorkbook.from_filelike(file) as book:
            sheet = _choose(book, wanted) if name is None else _named(book, name)
            others = [other for other in book.sheet_names if other != sheet.name]
    except CalamineError:
        raise TableError(
            "This is not a workbook that can be opened: it is damaged, has a password, or is another kind "
            "of archive. Save it again as xlsx or CSV."
        ) from None
    check_width(sheet.width)
    source = Source(_batches(sheet), height=sheet.total_height + 1, is_grid=True)
    if others and name is None:
        source.notes.append(f"Read sheet '{sheet.name}' and skipped {listing(others)}; --sheet picks another.")
    return source


def _named(book: CalamineWorkbook, name: str) -> CalamineSheet:
    names = book.sheet_names
    by_key = {str(number): known for number, known in enumerate(names, 1)} | {name_key(n): n for n in names}
    found = name if name in names else by_key.get(name_key(name))
    if found is None:
        raise TableError(f"There is no sheet '{shorten(name)}'.{did_you_mean(name, names)} Sheets: {listing(names)}.")
    return book.get_sheet_by_name(found, load_merged_cells=False)


def _choose(book: CalamineWorkbook, wanted: Sequence[str]) -> CalamineSheet:
    keys = set(map(name_key, wanted))
    filled = []
    for about in sorted(book.sheets_metadata, key=lambda about: about.visible != SheetVisibleEnum.Visible):
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        top = list(islice(filter(reach, _rows(sheet)), SEARCHED_ROWS))
        if len(top) > 1 and keys and keys <= set(map(name_key, find_layout(top, True, (), True).names)):
            return sheet
        if top:
            filled.append(sheet)
    if not filled:
        raise TableError("The workbook is empty. It needs a header row and a row for each record.")
    return max(filled, key=lambda sheet: sheet.height * sheet.width)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    for row in sheet.iter_rows(preserve_errors=True) if sheet.start else ():
        yield list(map(_text, row))


def _batches(sheet: CalamineSheet) -> Iterator[Batch]:
    rows = _rows(sheet)
    start = 1
    while batch := list(islice(rows, max(1, CHUNK_CELLS // max(1, sheet.width)))):
        yield batch, range(start, start + len(batch))
        start += len(batch)


def _text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    return value.value if isinstance(value, CellError) else str(value)
