"""`nearkin train`."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from nearkin.cli import options


def train(
    source: Annotated[str, Argument(help="wisconsin, wdbc, or a CSV, TSV, xlsx or Parquet file.")] = "wisconsin",
    target: Annotated[str | None, Option(metavar="COL", help="The column to predict.")] = None,
    id_column: Annotated[
        str | None, Option("--id", metavar="COL", help="Names the records. Rows that share an id stay in one fold.")
    ] = None,
    ignore: Annotated[list[str] | None, Option(metavar="COL", help="Leave a column out. Repeats.")] = None,
    categorical: Annotated[list[str] | None, Option(metavar="COL", help="Read as categories. Repeats.")] = None,
    numeric: Annotated[
        list[str] | None, Option(metavar="COL", help="Keep as numbers, even if it looks like an id. Repeats.")
    ] = None,
    no_header: options.NoHeader = False,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    missing: options.Missing = None,
    task: Annotated[Literal["classification", "regression"] | None, Option(help="Default: from the target.")] = None,
    positive: Annotated[
        str | None, Option(metavar="LABEL", help="The class for sensitivity and ROC. Default: the rarer.")
    ] = None,
    k: Annotated[int | None, Option("--k", min=1, metavar="N", help="Default: by cross-validation.")] = None,
    distance: Annotated[
        Literal["euclidean", "manhattan", "hamming", "learned"] | None, Option(help="Default: by cross-validation.")
    ] = None,
    weights: Annotated[
        Literal["uniform", "distance", "triangular"] | None, Option(help="Default: by cross-validation.")
    ] = None,
    pca: Annotated[int | None, Option(min=1, metavar="N", help="Project the numbers on N components.")] = None,
    no_scale: Annotated[bool, Option("--no-scale", help="Measure distances in the features' own units.")] = False,
    coverage: options.Coverage = None,
    seed: Annotated[int, Option(min=0, max=2**63 - 1, metavar="N", help="Decides the folds and the hold-out.")] = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    name: Annotated[str | None, Option(help="The model's name. Default: the file's.")] = None,
    models_dir: options.ModelsDir = options.MODELS_DIR,
    as_json: options.AsJson = False,
) -> None:
    """Fit a model, choose its settings by cross-validation, and save it."""
    from nearkin import artifact
    from nearkin.cli import display
    from nearkin.model.fitted import metrics_document
    from nearkin.parallel import workers
    from nearkin.tables.dataset import Roles, load_dataset
    from nearkin.tables.reader import ReadOptions
    from nearkin.training import train as training
    from nearkin.training.config import Recipe

    name = name or re.sub(r"[^\w.-]+", "_", Path(source).stem).strip("_.-")[:100] or "model"
    path = artifact.model_path(models_dir, name)
    read = ReadOptions(not no_header, sheet, encoding, tuple(missing or ()))
    roles = Roles(target, id_column, tuple(ignore or ()), tuple(categorical or ()), task, tuple(numeric or ()))
    recipe = Recipe(
        (k,) if k else (), (distance,) if distance else (), (weights,) if weights else (), not no_scale, pca, seed
    )

    with display.progress("Reading") as advance:
        dataset = load_dataset(source, read, roles)
        with workers(jobs or -1, scheduler) as pool:
            fitted, provenance = training.train(
                dataset, recipe, pool, coverage, positive, lambda stage, done, steps: advance(done / steps, stage)
            )
        version = artifact.save(fitted, provenance, path)

    metrics = metrics_document(fitted, name, version)
    out = display.console(stderr=as_json)
    display.show_data(out, fitted, provenance)
    if as_json:
        print(json.dumps(metrics, indent=2))
    else:
        display.show_choice(out, metrics)
    out.print(f"\nSaved {path}, version {version}.")
