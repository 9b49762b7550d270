"""Refusing a sheet with a far stray cell. The workbook's reader would fill in all up to it."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO
from xml.etree import ElementTree

from nearkin.errors import TableError, shorten

_SPARE_CELLS = 5_000_000
_MOST_PER_FILLED = 50
_BLOCK = 2**22
_FILLED_CELL = re.compile(rb'[<:]c [^>]*?\br="([A-Z]{1,3})(\d{1,7})"[^>/]*><(?!/)')
_DIMENSION = re.compile(rb'[<:]dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
_LETTERS = 26


def check_extent(file: BinaryIO, sheet: str, *, takes_its_word: bool) -> None:
    """A file that is no sound xlsx is left for the reader to judge."""
    try:
        with zipfile.ZipFile(file) as book:
            blocks = _blocks(book, _sheet_parts(book)[sheet])
            first = next(blocks, b"")
            if not (takes_its_word and _says_it_is_small(first)):
                _check_cells(sheet, chain([first], blocks))
    except TableError:
        raise
    except (zipfile.BadZipFile, LookupError, ValueError, ElementTree.ParseError):
        return


def _says_it_is_small(start: bytes) -> bool:
    stated = _DIMENSION.search(start, 0, 2000)
    return bool(stated and _column_number(stated[1]) * int(stated[2]) <= _SPARE_CELLS)


def _check_cells(sheet: str, blocks: Iterator[bytes]) -> None:
    filled = 0
    lowest = rightmost = b"A", b"1"
    for block in blocks:
        if cells := _FILLED_CELL.findall(block):
            filled += len(cells)
            lowest = cells[-1]  # Rows are stored in order.
            one_by_column = dict(cells).items()
            rightmost = max(rightmost, *one_by_column, key=lambda cell: _column_number(cell[0]))
    if _column_number(rightmost[0]) * int(lowest[1]) > _SPARE_CELLS + _MOST_PER_FILLED * filled:
        names = dict.fromkeys(b"".join(cell).decode() for cell in (rightmost, lowest))
        raise TableError(
            f"Sheet '{shorten(sheet)}' reaches to cell {' and '.join(names)}, far beyond its "
            "table. Clear what is there, and save it again."
        )


def _sheet_parts(book: zipfile.ZipFile) -> dict[str, str]:
    """By the name of each sheet."""
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    link_of_sheet = {
        each.get("name", ""): link
        for each in sheets
        for key, link in each.items()
        if key[-3:] == "}id"
    }
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    found = {sheet: targets.get(link, "") for sheet, link in link_of_sheet.items()}
    return {sheet: posixpath.join("/xl", target)[1:] for sheet, target in found.items()}


def _blocks(book: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """They overlap a little, so that no cell is lost in a cut."""
    block = b""
    with book.open(part) as stream:
        while more := stream.read(_BLOCK):
            block = block[-200:] + more
            yield block


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * _LETTERS + letter - ord("A") + 1
    return number
