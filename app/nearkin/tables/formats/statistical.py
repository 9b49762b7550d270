"""SPSS, Stata and SAS files to rows of cells, with their value labels."""

import re
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from nearkin.errors import TableError
from nearkin.schema.cells import Cell, as_cell, undo_float32
from nearkin.tables.formats.source import Source, Stated, not_installed, of_columns

# By the name of pyreadstat's reader.
_SIGNATURES = {
    "read_sav": rb"\$FL[23]",
    "read_dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "read_sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "read_xport": rb"HEADER RECORD\*{7}LIB",
}


def reader_for(start: bytes) -> str | None:
    """From a file's first bytes."""
    return next((name for name, pattern in _SIGNATURES.items() if re.match(pattern, start)), None)


def open_statistical(
    file: BinaryIO, reader: str, encoding: str | None, path: Path | None
) -> Source:
    try:
        import pyreadstat
    except ImportError:
        raise not_installed("SPSS, Stata and SAS files", "pyreadstat", extra="stats") from None
    try:
        data, about = getattr(pyreadstat, reader)(file, encoding=encoding, output_format="dict")
        label_sets = dict(about.value_labels)
        # SAS keeps its labels in a file of their own.
        if reader == "read_sas7bdat" and path and (catalog := _catalog(path)):
            label_sets |= pyreadstat.read_sas7bcat(catalog, output_format="dict")[1].value_labels
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError):
        raise TableError(
            "The SPSS, Stata or SAS file is damaged, incomplete or in an unknown encoding. "
            "Export it again, or pass --encoding."
        ) from None
    types = about.readstat_variable_types
    source = of_columns({name: _cells(values, types[name]) for name, values in data.items()})
    for at, name in enumerate(data):
        source.stated[at] = Stated(
            labels=label_sets.get(about.variable_to_label.get(name), {}),
            is_ordered=about.variable_measure.get(name) == "ordinal",
            description=about.column_names_to_labels.get(name) or "",
        )
    return source


def _cells(values: Any, stored_as: str) -> list[Cell]:
    cells = list(map(as_cell, values))
    if stored_as == "float" and not any(isinstance(cell, str) for cell in cells):
        return list(map(as_cell, undo_float32(np.array(cells, np.float64)).tolist()))
    return cells


def _catalog(path: Path) -> Path | None:
    beside = path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")
    return next(filter(Path.is_file, beside), None)
