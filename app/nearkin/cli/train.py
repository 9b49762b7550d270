"""`nearkin train`."""

import json
from typing import Annotated, Literal

import msgspec
from typer import Argument, Option

from nearkin.cli import options

Source = Annotated[
    str, Argument(help="wisconsin, wdbc, a table in a file, or - for standard input.")
]
Target = Annotated[str | None, Option(metavar="COL", help="The column to predict.")]
Id = Annotated[
    str | None,
    Option(
        "--id", metavar="COL", help="Names the records. Rows that share an id stay in one fold."
    ),
]
Group = Annotated[
    str | None,
    Option(metavar="COL", help="Rows that share it stay in one fold. Its values are not stored."),
]
NoGroup = Annotated[
    bool, Option("--no-group", help="Do not group by a column that was found to repeat.")
]
Holdout = Annotated[
    str | None,
    Option(metavar="COL=VALUE", help="Validate on this site, or with COL>=VALUE on this period."),
]
Ignore = Annotated[list[str] | None, Option(metavar="COL", help="Leave a column out. Repeats.")]
Categorical = Annotated[
    list[str] | None, Option(metavar="COL", help="Read as categories. Repeats.")
]
Numeric = Annotated[
    list[str] | None,
    Option(
        metavar="COL", help="Keep as numbers, even if it looks like ids, codes or 999. Repeats."
    ),
]
Ordered = Annotated[
    list[str] | None, Option(metavar="COL=a,b,c", help="Categories, lowest first. Repeats.")
]
Range = Annotated[
    list[str] | None,
    Option("--range", metavar="COL=LOW:HIGH", help="Refuse numbers outside it. Repeats."),
]
Task = Annotated[
    Literal["classification", "regression"] | None, Option(help="Default: from the target.")
]
Positive = Annotated[
    str | None,
    Option(
        metavar="LABEL",
        help="For sensitivity. Default: a class such as 1 or yes, else the rarer of two.",
    ),
]
Sensitivity = Annotated[
    float | None, Option(metavar="P", help="Set the threshold to find this share of positives.")
]
Cost = Annotated[
    float | None, Option(metavar="R", help="Set the threshold as if a miss cost R false alarms.")
]
K = Annotated[int | None, Option("--k", min=1, metavar="N", help="Default: by cross-validation.")]
Distance = Annotated[
    Literal["euclidean", "manhattan", "hamming", "learned"] | None,
    Option(help="Default: learned. The others give textbook kNN."),
]
Weights = Annotated[
    Literal["uniform", "distance", "triangular"] | None,
    Option(help="Default: by cross-validation."),
]
Pca = Annotated[int | None, Option(min=1, metavar="N", help="Project the numbers on N components.")]
NoScale = Annotated[
    bool, Option("--no-scale", help="Measure distances in the features' own units.")
]
Seed = Annotated[int, Option(min=0, max=2**63 - 1, metavar="N", help="Decides the folds.")]
Name = Annotated[str | None, Option(help="The model's name. Default: the file's.")]


def train(
    source: Source = "wisconsin",
    target: Target = None,
    id_column: Id = None,
    group: Group = None,
    no_group: NoGroup = False,
    holdout: Holdout = None,
    ignore: Ignore = None,
    categorical: Categorical = None,
    numeric: Numeric = None,
    ordered: Ordered = None,
    ranges: Range = None,
    no_header: options.NoHeader = False,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    missing: options.Missing = None,
    decimal: options.Decimal = None,
    all_rows: options.AllRows = False,
    task: Task = None,
    positive: Positive = None,
    sensitivity: Sensitivity = None,
    cost: Cost = None,
    k: K = None,
    distance: Distance = None,
    weights: Weights = None,
    pca: Pca = None,
    no_scale: NoScale = False,
    coverage: options.Coverage = None,
    seed: Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    name: Name = None,
    force: options.Force = False,
    models_dir: options.ModelsDir = options.MODELS_DIR,
    as_json: options.AsJson = False,
) -> None:
    """Fit a model, choose its settings by cross-validation, and save it."""
    from nearkin.artifact.folder import model_path, name_for
    from nearkin.artifact.versions import Versions
    from nearkin.cli import display, summaries, version_summaries
    from nearkin.cli.declarations import parse_order, parse_range
    from nearkin.model.metrics import metrics_document
    from nearkin.parallel import workers
    from nearkin.tables.dataset import load_dataset
    from nearkin.tables.infer.holdout import HoldoutRule
    from nearkin.tables.infer.roles import Roles
    from nearkin.training.config import TrainingConfig
    from nearkin.training.holdout import train_with_holdout

    name = name or name_for(source)
    path = model_path(models_dir, name)
    read_options = options.read_options(no_header, sheet, encoding, missing, decimal, all_rows)
    roles = Roles(
        target=target,
        id=id_column,
        group=group,
        find_group=not no_group,
        holdout=None if holdout is None else HoldoutRule.parse(holdout),
        ignore=tuple(ignore or ()),
        categorical=tuple(categorical or ()),
        numeric=tuple(numeric or ()),
        ordered=dict(map(parse_order, ordered or ())),
        ranges=dict(map(parse_range, ranges or ())),
        task=task,
    )
    config = TrainingConfig(
        ks=(k,) if k else (),
        distances=(distance,) if distance else (),
        weightings=(weights,) if weights else (),
        scale=not no_scale,
        pca=pca,
        seed=seed,
        coverage=coverage,
        positive=positive,
        sensitivity=sensitivity,
        cost=cost,
    )

    with display.progress("Reading") as advance:
        dataset = load_dataset(source, read_options, roles)
        with workers(jobs or -1, scheduler) as pool:
            fitted = train_with_holdout(dataset, config, pool, advance)
        replacement = Versions(path).save(fitted, force=force)

    out = display.Terminal(stderr=as_json)
    summaries.show_data(out, fitted)
    if as_json:
        metrics = metrics_document(fitted, name, replacement.after.version)
        print(json.dumps(msgspec.to_builtins(metrics), indent=2))
    else:
        summaries.show_choice(out, fitted)
    version_summaries.show_saved(out, path, replacement)
