"""`nearkin update` and `nearkin rollback`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from nearkin.cli import options

Add = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="A table of labelled rows, or -.", readable=False),
]
Forget = Annotated[
    list[str] | None,
    Option(metavar="ID", help="Erase every row with this id, and all kept versions. Repeats."),
]
Id = Annotated[
    str | None,
    Option("--id", metavar="COL", help="The file's column of ids. Default: as in training."),
]
Extrapolate = Annotated[bool, Option("--extrapolate", help="Add implausible values too.")]
To = Annotated[
    str | None, Option(metavar="VERSION", help="Any kept version. Default: the one before.")
]
List = Annotated[bool, Option("--list", help="Only show the versions that are kept.")]


def update(
    model: options.ModelName,
    add: Add = None,
    forget: Forget = None,
    id_column: Id = None,
    extrapolate: Extrapolate = False,
    force: options.Force = False,
    no_header: options.NoHeader = False,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    missing: options.Missing = None,
    decimal: options.Decimal = None,
    all_rows: options.AllRows = False,
    jobs: options.Jobs = None,
    models_dir: options.ModelsDir = options.MODELS_DIR,
) -> None:
    """Add labelled rows to a model or erase a patient, and refit it with its own settings."""
    from nearkin.artifact.folder import locate
    from nearkin.cli import display, version_summaries
    from nearkin.errors import SettingsError
    from nearkin.parallel import workers
    from nearkin.updating.update import Update, update_model

    if add and len(add) > 1:
        raise SettingsError("--add takes one file. Run the command once for each.")
    path = locate(model, models_dir)
    change = Update(
        add=add[0] if add else None,
        forget=tuple(forget or ()),
        id_column=id_column,
        read_options=options.read_options(no_header, sheet, encoding, missing, decimal, all_rows),
        extrapolate=extrapolate,
        force=force,
    )
    with display.progress("Reading") as advance, workers(jobs or -1) as pool:
        replacement, notes = update_model(path, change, pool, advance)
    out = display.Terminal(stderr=False)
    for note in notes:
        out.line(note)
    if replacement is None:
        out.line(f"{path} is unchanged.")
        return
    for note in replacement.after.fitted.dataset.provenance.notes:
        out.line(note)
    version_summaries.show_saved(out, path, replacement)


def rollback(
    model: options.ModelName,
    to: To = None,
    list_only: List = False,
    models_dir: options.ModelsDir = options.MODELS_DIR,
) -> None:
    """Put back the version that a model had before it was last replaced."""
    from nearkin.artifact.folder import locate
    from nearkin.artifact.versions import Versions
    from nearkin.cli import display, version_summaries

    path = locate(model, models_dir)
    versions = Versions(path)
    out = display.Terminal(stderr=False)
    if list_only:
        kept = (("Kept", each) for each in versions.opened_kept())
        version_summaries.show_versions(out, [("In use", versions.current()), *kept])
        return
    before, after, _ = versions.roll_back(to)
    version_summaries.show_versions(out, [("Before", before), ("Now", after)])
    out.line(f"{path} is version {after.version} again.")
    if before:
        out.line(f"`nearkin rollback {model} --to {before.version}` undoes this.")
