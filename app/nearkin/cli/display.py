"""Progress bars and summaries in the terminal."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from nearkin.model.fitted import Fitted, Provenance

if TYPE_CHECKING:
    from nearkin.scoring import Tally

_ROWS_SHOWN = 60
_MATRIX_LABELS = 10
_SECONDS_BETWEEN_LINES = 5
_VISIBLE = dict.fromkeys([*range(32), *range(127, 160)], "?")  # A name must not steer the terminal.


def console(stderr: bool) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


@contextmanager
def progress(stage: str, shown: bool = True) -> Iterator[Callable[..., None]]:
    """Yields `advance(share, stage)`. A terminal gets a bar, and a log a line every few seconds."""
    out, last_line = console(stderr=True), time.monotonic()
    with Progress(console=out, transient=True, redirect_stdout=False, disable=not (shown and out.is_terminal)) as bar:
        task = bar.add_task(stage, total=1)

        def advance(share: float, stage: str = stage) -> None:
            nonlocal last_line
            bar.update(task, completed=share, description=stage)
            if not out.is_terminal and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                out.print(f"{stage}: {share:.0%}")
                last_line = time.monotonic()

        yield advance


def show_data(out: Console, fitted: Fitted, provenance: Provenance) -> None:
    target = fitted.target
    _line(out, f"{provenance.source}: {len(fitted.values):,} rows, {len(fitted.features):,} features.")
    if target.labels is None:
        _line(out, f"Task: regression on '{target.name}'. Pass --task classification if its values are classes.")
    else:
        counts = np.bincount(fitted.outcomes.astype(int))
        sizes = [f"{label} {count:,}" for label, count in zip(target.labels[:20], counts, strict=False)]
        _line(out, f"Task: classification of '{target.name}' into {len(counts)} classes ({', '.join(sizes)}).")
        if len(counts) > 2 and all(label.isdigit() for label in target.labels):
            _line(out, "Pass --task regression if these are amounts.")
    missing = np.isnan(fitted.values).sum(axis=0)
    rows = [
        (
            feature.name,
            f"{len(feature.categories)} categories" if feature.categories else f"numeric, {low:.6g} to {high:.6g}",
            f"{missing[at]:,}" if missing[at] else "",
            f"{fitted.importance[at]:.0%}",
        )
        for at, (feature, (low, high)) in enumerate(zip(fitted.features, fitted.ranges.seen, strict=True))
    ]
    _table(out, ("Feature", "Kind", "Missing", "Counts for"), rows)
    for name, reason in provenance.left_out.items():
        _line(out, f"Left out '{name}': {reason}.")
    for note in provenance.notes:
        _line(out, note)


def show_choice(out: Console, metrics: dict[str, Any]) -> None:
    out.print(f"\nModel: k = {metrics['k']}, {metrics['distance']} distance, {metrics['weights']} weights.")
    if cv := metrics["cv"]:
        out.print(
            f"Cross-validation ({cv['repeats']} x {cv['folds']} folds): "
            f"{cv['score']} {cv['mean']:.4g} +/- {cv['std']:.2g}."
        )
    if holdout := metrics["holdout"]:
        show_scores(out, f"Hold-out of {holdout['rows']:,} rows that played no part in the choice", holdout)
        out.print("The saved model was then refitted on all rows.")


def show_scores(out: Console, title: str, scores: dict[str, Any]) -> None:
    out.print(f"\n{title}:")
    coverage = scores["coverage"]
    if "labels" not in scores:
        rows = [(name, _number(scores[name]), _number(scores[f"null_{name}"])) for name in ("r2", "mae", "rmse")]
        _table(out, ("Score", "Model", "Predicting the mean"), rows)
        out.print(f"Intervals at coverage {coverage['target']:g} held {coverage['measured']:.1%} of the values.")
        return
    low, high = scores["accuracy_interval"]
    out.print(
        f"  accuracy {scores['accuracy']:.3f} (95% interval {low:.3f} to {high:.3f}; "
        f"always guessing the commonest class {scores['null_accuracy']:.3f})\n"
        f"  ROC-AUC {_number(scores['roc_auc'])}, Brier score {_number(scores['brier'])}"
    )
    _line(
        out,
        f"  for '{scores['positive']}': sensitivity {_number(scores['sensitivity'])}, "
        f"specificity {_number(scores['specificity'])}",
    )
    labels = scores["labels"] if len(scores["labels"]) <= _MATRIX_LABELS else []
    per_class = [
        (
            label,
            f"{entry['support']:,}",
            *map(_number, (entry["precision"], entry["recall"], entry["f1"], coverage["per_class"][label])),
        )
        for label, entry in scores["per_class"].items()
    ]
    _table(out, ("Class", "Rows", "Precision", "Recall", "F1", "In the set"), per_class)
    if labels:
        counts = [(label, *map(str, row)) for label, row in zip(labels, scores["confusion_matrix"], strict=True)]
        _table(out, ("Actual \\ predicted", *labels), counts)
    out.print(f"At coverage {coverage['target']:g}, {coverage['single_label']:.0%} of answers have a single label.")


def show_tally(out: Console, tally: "Tally") -> None:
    for note in tally.notes:
        _line(out, note)
    out.print(f"Answered {tally.rows - tally.refused:,} of {tally.rows:,} rows, {tally.warned:,} with warnings.")
    if tally.refused:
        _line(out, f"Refused {tally.refused:,}. The first was {tally.first_refusal}")


def _line(out: Console, text: str) -> None:
    out.print(text.translate(_VISIBLE))


def _table(out: Console, headings: Iterable[str], rows: list[Any]) -> None:
    table = Table(box=None, padding=(0, 0, 0, 2))
    for heading in headings:
        table.add_column(heading.translate(_VISIBLE), overflow="fold")
    for row in rows[:_ROWS_SHOWN]:
        table.add_row(*(cell.translate(_VISIBLE) for cell in row))
    out.print()
    out.print(table)
    out.print(f"  and {len(rows) - _ROWS_SHOWN:,} more\n" if len(rows) > _ROWS_SHOWN else "")


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}" if 0.001 <= abs(value) < 1000 or not value else f"{value:,.6g}"
