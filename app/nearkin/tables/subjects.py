"""Whose rows a table holds, for a trained model."""

import numpy as np

from nearkin.arrays import Floats
from nearkin.schema.cells import cell_text
from nearkin.schema.dataset import Provenance
from nearkin.schema.names import NameIndex
from nearkin.schema.notation import Notation
from nearkin.tables.infer.left_out import IDENTIFIER
from nearkin.tables.infer.subjects import cell_keys, names_a_subject
from nearkin.tables.layout.chunk import Chunk
from nearkin.tables.layout.table import Table


class SubjectReader:
    """Reads which rows are of one subject, if the table has the column `name`."""

    def __init__(self, table: Table, name: str | None) -> None:
        self._position = None if name is None else NameIndex(table.names).find(name)
        self._notation = Notation(table.missing_tokens)

    def read(self, chunk: Chunk) -> Floats:
        """A key by row, which is NaN if the table does not tell."""
        if self._position is None:
            return np.full(len(chunk), np.nan)
        return cell_keys(chunk.columns[self._position], self._notation)


class IdReader:
    """Reads the ids, if the table has the column `name`."""

    def __init__(self, table: Table, name: str | None) -> None:
        self._position = None if name is None else NameIndex(table.names).find(name)
        self._notation = table.notation(self._position or 0)

    def read(self, chunk: Chunk) -> list[str]:
        """Empty text where there is none."""
        if self._position is None:
            return [""] * len(chunk)
        texts = (cell_text(cell).strip() for cell in chunk.columns[self._position])
        return ["" if self._notation.is_missing(text) else text for text in texts]


def subject_column(table: Table, provenance: Provenance) -> str | None:
    """The one that training grouped by, or would have if a subject had had two rows."""
    if provenance.grouped_by:
        return provenance.grouped_by
    index = NameIndex(table.names)
    identifiers = (name for name, why in provenance.left_out.items() if why == IDENTIFIER)
    present = [name for name in identifiers if index.find(name) is not None]
    return max(present, key=names_a_subject, default=None)
