"""A table and its answers as the cells of a workbook."""

from collections.abc import Callable, Sequence
from functools import partial

from nearkin.model.answers import Answers
from nearkin.model.fitted import Fitted
from nearkin.schema.cells import Cell
from nearkin.schema.feature import Feature
from nearkin.schema.notation import Notation
from nearkin.tables.layout.table import Table
from nearkin.tables.records import record_reader
from nearkin.tables.write.numbers import with_numbers
from nearkin.tables.write.results import TextStyle, result_cells

Columns = Sequence[Sequence[Cell]]


def cell_renderer(table: Table, fitted: Fitted) -> Callable[[Columns, Answers], Columns]:
    """It takes the input's columns. Those of a text file get their numbers stored as numbers."""
    if table.source.is_grid:
        return result_cells
    dataset = fitted.dataset
    features = record_reader(table, fitted).columns
    decimal = TextStyle.like(table, dataset.schema, dataset.target).decimal
    return partial(_typed_cells, features=features, decimal=decimal)


def _typed_cells(
    given: Columns, answers: Answers, features: dict[int, tuple[Feature, Notation]], decimal: str
) -> Columns:
    typed = [with_numbers(cells, features.get(at), decimal) for at, cells in enumerate(given)]
    return result_cells(typed, answers)
