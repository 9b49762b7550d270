"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from nearkin.tables.reader import ReadOptions

MODELS_DIR = Path("models")

ModelName = Annotated[str, Argument(help="A model's name, or the path of its file.")]
ModelsDir = Annotated[Path, Option(envvar="NEARKIN_MODELS_DIR", help="The folder of model files.")]
File = Annotated[Path, Argument(help="A table in a file, or - for standard input.", readable=False)]
Force = Annotated[bool, Option("--force", help="Go on where the change looks like a mistake.")]
NoHeader = Annotated[
    bool, Option("--no-header", help="The file has no header: columns become c1, c2, ...")
]
Sheet = Annotated[
    str | None, Option(help="The sheet of a workbook. Default: the one with the table.")
]
Encoding = Annotated[str | None, Option(help="The text encoding, if not UTF-8, UTF-16 or cp1252.")]
Missing = Annotated[
    list[str] | None, Option(metavar="TOKEN", help="A cell that means not measured. Repeats.")
]
Decimal = Annotated[
    Literal[".", ","] | None,
    Option(help="The mark before decimals, which settles 1,234. The other separates thousands."),
]
AllRows = Annotated[
    bool, Option("--all-rows", help="Take no row for further headings, totals or a footnote.")
]
Coverage = Annotated[
    float | None,
    Option(metavar="P", help="How often the prediction set or interval should hold the truth."),
]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Threads to use. Default: all cores.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]
AsJson = Annotated[bool, Option("--json", help="Print the scores as JSON.")]


def read_options(
    no_header: bool,
    sheet: str | None,
    encoding: str | None,
    missing: list[str] | None,
    decimal: Literal[".", ","] | None,
    all_rows: bool,
) -> "ReadOptions":
    from nearkin.tables.reader import ReadOptions

    return ReadOptions(
        header=not no_header,
        sheet=sheet,
        encoding=encoding,
        missing=tuple(missing or ()),
        decimal=decimal,
        all_rows=all_rows,
    )
