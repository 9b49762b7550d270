"""`nearkin predict` and `nearkin evaluate`."""

import json
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from nearkin.cli import options
from nearkin.errors import SettingsError

_OTHER_FORMATS = [
    ".xls",
    ".ods",
    ".parquet",
    ".sav",
    ".dta",
    ".sas7bdat",
    ".xpt",
    ".arff",
    ".gz",
    ".zip",
]

Output = Annotated[
    Path | None, Option("--output", "-o", help="The CSV or xlsx to write. Default: print CSV.")
]
Explain = Annotated[
    bool, Option("--explain", help="Add a column of the features that moved each answer most.")
]
By = Annotated[str | None, Option(metavar="COL", help="Also score each of its values apart.")]
Returning = Annotated[
    bool, Option("--returning", help="Also score new rows that have a training record's id.")
]
Extrapolate = Annotated[
    bool, Option("--extrapolate", help="Answer implausible values too, with a warning.")
]


def predict(
    model: options.ModelName,
    file: options.File,
    output: Output = None,
    explain: Explain = False,
    coverage: options.Coverage = None,
    extrapolate: Extrapolate = False,
    no_header: options.NoHeader = False,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    missing: options.Missing = None,
    decimal: options.Decimal = None,
    all_rows: options.AllRows = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    models_dir: options.ModelsDir = options.MODELS_DIR,
) -> None:
    """Answer every row of a file: the input's columns, then the prediction."""
    from nearkin.artifact.folder import locate
    from nearkin.cli import display, summaries
    from nearkin.cli.job import open_job
    from nearkin.files import replacing
    from nearkin.scoring.predict import predict_file

    path = locate(model, models_dir)
    if output:
        _check_output(output, inputs=[file, path])
    predicting = open_job(
        "Predicting",
        path,
        file,
        options.read_options(no_header, sheet, encoding, missing, decimal, all_rows),
        coverage=coverage,
        extrapolate=extrapolate,
        jobs=jobs,
        scheduler=scheduler,
        shows_bar=bool(output) or not sys.stdout.isatty(),
    )
    writing = replacing(output) if output else nullcontext(sys.stdout.buffer)
    suffix = output.suffix.lower() if output else ""
    with predicting as job, writing as stream:
        tally = predict_file(replace(job, explains=explain), stream, suffix)
    summaries.show_tally(display.Terminal(stderr=True), tally)


def evaluate(
    model: options.ModelName,
    file: options.File,
    by: By = None,
    returning: Returning = False,
    as_json: options.AsJson = False,
    coverage: options.Coverage = None,
    extrapolate: Extrapolate = False,
    no_header: options.NoHeader = False,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    missing: options.Missing = None,
    decimal: options.Decimal = None,
    all_rows: options.AllRows = False,
    jobs: options.Jobs = None,
    models_dir: options.ModelsDir = options.MODELS_DIR,
) -> None:
    """Score a trained model on new labelled rows."""
    from nearkin.artifact.folder import locate
    from nearkin.cli import display, score_summaries, summaries
    from nearkin.cli.job import open_job
    from nearkin.scoring.evaluate import evaluate_file, evaluation_document

    with open_job(
        "Evaluating",
        locate(model, models_dir),
        file,
        options.read_options(no_header, sheet, encoding, missing, decimal, all_rows),
        coverage=coverage,
        extrapolate=extrapolate,
        jobs=jobs,
    ) as job:
        evaluation = evaluate_file(job, by, returning=returning)
    scores, tally, subgroups = evaluation
    out = display.Terminal(stderr=as_json)
    summaries.show_tally(out, tally)
    if as_json:
        print(json.dumps(evaluation_document(job.model, evaluation), indent=2))
        return
    summaries.show_warnings(out, tally)
    score_summaries.show_scores(out, f"Scores on {score_summaries.rows_and_groups(scores)}", scores)
    if by and subgroups:
        score_summaries.show_subgroups(out, by, subgroups)


def _check_output(output: Path, inputs: list[Path]) -> None:
    from nearkin.artifact.folder import SUFFIX

    if output.resolve() in map(Path.resolve, inputs):
        raise SettingsError(
            f"Writing to {output} would replace an input. Name another file with -o."
        )
    if output.suffix.lower() in (*_OTHER_FORMATS, SUFFIX):
        raise SettingsError(f"{output.name} would mislead. Name a .csv or .xlsx file with -o.")
