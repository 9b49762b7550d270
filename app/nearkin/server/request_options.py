"""The options that only a request to the server has."""

from typing import Annotated, Literal

from msgspec import Meta

from nearkin.model.options import PredictOptions

Monitor = Annotated[
    bool, Meta(description="Count it for drift. Turn off for a test, or a case asked about before.")
]
Decimal = Annotated[
    Literal[".", ","], Meta(description="For a table: the mark that separates decimals.")
]
Sheet = Annotated[str, Meta(description="For a workbook: a sheet's name or number.")]


class ServedOptions(PredictOptions, frozen=True, kw_only=True):
    """Those of every route that predicts."""

    monitor: Monitor = True


class BatchOptions(ServedOptions, frozen=True, kw_only=True):
    """With what the command line lets one say of a file."""

    decimal: Decimal | None = None
    sheet: Sheet | None = None
