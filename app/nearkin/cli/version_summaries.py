"""What the commands say about versions of a model, side by side."""

from collections.abc import Sequence
from pathlib import Path

from nearkin.artifact.storage import Opened
from nearkin.artifact.versions import Replacement
from nearkin.cli.display import Terminal
from nearkin.cli.score_summaries import main_scores


def show_saved(out: Terminal, path: Path, replacement: Replacement) -> None:
    before, after, can_be_undone = replacement
    if before and before.version != after.version:
        show_versions(out, [("Before", before), ("Now", after)])
    else:
        out.line()
    undo = " `nearkin rollback` undoes this." if can_be_undone else ""
    out.line(f"Saved {path}, version {after.version}.{undo}")


def show_versions(out: Terminal, titled: Sequence[tuple[str, Opened | None]]) -> None:
    columns = [(title, _facts(each)) for title, each in titled if each]
    names = dict.fromkeys(name for _, facts in columns for name in facts)
    rows = [(name, *(facts.get(name, "-") for _, facts in columns)) for name in names]
    out.table(("", *(title for title, _ in columns)), rows)


def _facts(opened: Opened) -> dict[str, str]:
    fitted = opened.fitted
    holdout = fitted.validation.holdout
    facts = {"Version": opened.version, "Trained": fitted.dataset.provenance.trained}
    facts |= {"Rows": ""} | (main_scores(holdout) if holdout else {})
    return facts | {"Rows": f"{len(fitted.dataset):,}"}
