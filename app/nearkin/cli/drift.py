"""`nearkin drift`."""

import json
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Option

from nearkin.cli import options

if TYPE_CHECKING:
    from nearkin.cli.display import Terminal
    from nearkin.evaluation.drift import Drift

AsJson = Annotated[bool, Option("--json", help="Print the /drift document.")]


def drift(
    model: options.ModelName,
    file: options.File,
    as_json: AsJson = False,
    no_header: options.NoHeader = False,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    missing: options.Missing = None,
    decimal: options.Decimal = None,
    all_rows: options.AllRows = False,
    jobs: options.Jobs = None,
    models_dir: options.ModelsDir = options.MODELS_DIR,
) -> None:
    """Compare a file's records and their predictions with the training data."""
    from nearkin.artifact.folder import locate
    from nearkin.cli import display, summaries
    from nearkin.cli.job import open_job
    from nearkin.scoring.drift import drift_of_file

    path = locate(model, models_dir)
    read_options = options.read_options(no_header, sheet, encoding, missing, decimal, all_rows)
    with open_job("Comparing", path, file, read_options, jobs=jobs) as job:
        found, tally = drift_of_file(job)
    out = display.Terminal(stderr=as_json)
    summaries.show_tally(out, tally)
    if as_json:
        print(json.dumps(msgspec.to_builtins(found), indent=2))
    else:
        _show_drift(out, found, answered=tally.rows - tally.refused)


def _show_drift(out: "Terminal", found: "Drift", answered: int) -> None:
    from nearkin.errors import listing
    from nearkin.evaluation.drift import FEWEST_ROWS

    rows = [
        (
            each.feature,
            each.change or "",
            f"{each.score:.2f}",
            f"{each.training_gaps:.1%}",
            f"{each.gaps:.1%}",
        )
        for each in found.features
    ]
    out.table(("Feature", "Drift", "Score", "Gaps in training", "Gaps now"), rows)
    names = [each.feature for each in found.features if each.drifted]
    out.line(f"Drift in {listing(names)}." if names else "No feature has drifted.")
    if answered < FEWEST_ROWS:
        out.line(f"Fewer than {FEWEST_ROWS} rows were answered, too few to judge the predictions.")
        return
    prediction = found.prediction
    verdict = f"have drifted ({prediction.change})" if prediction.drifted else "have not drifted"
    out.line(f"The predictions {verdict}, with a score of {prediction.score:.2f}.")
