"""`nearkin predict` and `nearkin evaluate`."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nearkin.cli import options
from nearkin.errors import SettingsError

File = Annotated[Path, Argument(help="A CSV, TSV, xlsx or Parquet file.", readable=False)]
Extrapolate = Annotated[bool, Option("--extrapolate", help="Answer implausible values too, with a warning.")]


def predict(
    model: options.ModelName,
    file: File,
    output: Annotated[Path | None, Option("--output", "-o", help="The CSV to write. Default: print it.")] = None,
    coverage: options.Coverage = None,
    extrapolate: Extrapolate = False,
    no_header: options.NoHeader = False,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    missing: options.Missing = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    models_dir: options.ModelsDir = options.MODELS_DIR,
) -> None:
    """Answer every row of a file, as CSV: the input's columns, then the prediction."""
    from nearkin import artifact
    from nearkin.cli import display
    from nearkin.files import replacing
    from nearkin.parallel import workers
    from nearkin.scoring import Job, predict_file
    from nearkin.tables.reader import ReadOptions

    path = artifact.locate(model, models_dir)
    if output and output.resolve() in (file.resolve(), path.resolve()):
        raise SettingsError(f"Writing to {output} would replace an input. Name another file with -o.")
    if output and output.suffix.lower() in (".xlsx", ".xls", ".parquet", artifact.SUFFIX):
        raise SettingsError(f"The output is CSV, so {output.name} would mislead. Name a .csv file with -o.")
    read = ReadOptions(not no_header, sheet, encoding, tuple(missing or ()))
    with (
        display.progress("Predicting", shown=bool(output) or not sys.stdout.isatty()) as advance,
        workers(jobs or -1, scheduler) as pool,
        replacing(output) if output else nullcontext(sys.stdout.buffer) as stream,
    ):
        tally = predict_file(Job(artifact.load(path), file, read, coverage, extrapolate, advance), stream, pool)
    display.show_tally(display.console(stderr=True), tally)


def evaluate(
    model: options.ModelName,
    file: File,
    as_json: options.AsJson = False,
    coverage: options.Coverage = None,
    extrapolate: Extrapolate = False,
    no_header: options.NoHeader = False,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    missing: options.Missing = None,
    jobs: options.Jobs = None,
    models_dir: options.ModelsDir = options.MODELS_DIR,
) -> None:
    """Score a trained model on new labelled rows."""
    from nearkin import artifact
    from nearkin.cli import display
    from nearkin.parallel import workers
    from nearkin.scoring import Job, evaluate_file
    from nearkin.tables.reader import ReadOptions

    loaded = artifact.load(artifact.locate(model, models_dir))
    read = ReadOptions(not no_header, sheet, encoding, tuple(missing or ()))
    with display.progress("Evaluating") as advance, workers(jobs or -1) as pool:
        scores, tally = evaluate_file(Job(loaded, file, read, coverage, extrapolate, advance), pool)
    out = display.console(stderr=as_json)
    display.show_tally(out, tally)
    if scores["without_target"]:
        out.print(f"Skipped {scores['without_target']:,} without a target.")
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        display.show_scores(out, f"Scores on {scores['rows']:,} rows", scores)
