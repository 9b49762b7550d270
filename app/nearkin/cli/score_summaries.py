"""What the commands say about scores."""

from typing import TYPE_CHECKING

from nearkin.cli.display import Terminal
from nearkin.errors import counted
from nearkin.evaluation.operating_points import operating_points
from nearkin.evaluation.scores import ClassificationScores, RegressionScores, Scores

if TYPE_CHECKING:  # It imports scikit-learn, which `predict` need not wait for.
    from nearkin.evaluation.subgroups import Subgroup

_LARGEST_MATRIX = 10
_SELDOM = 0.5


def show_scores(out: Terminal, title: str, scores: Scores) -> None:
    out.line()
    out.line(f"{title}:")
    if isinstance(scores, RegressionScores):
        _show_regression(out, scores)
    else:
        _show_classification(out, scores)


def rows_and_groups(scores: Scores) -> str:
    rows = counted(scores.rows, "row")
    is_grouped = scores.groups and scores.groups < scores.rows
    return f"{rows} in {scores.groups:,} groups" if is_grouped else rows


def show_operating_points(out: Terminal, scores: Scores) -> None:
    """Only where the likeliest class is seldom the positive one, even when it is the truth."""
    points = operating_points(scores)
    if not (points and isinstance(scores, ClassificationScores)):
        return
    if scores.threshold is not None or (scores.sensitivity or 0) >= _SELDOM:
        return
    rows = [(f"--sensitivity {aim}", *map(_number, shares)) for aim, *shares in points]
    out.line()
    out.line(f"This model seldom predicts '{scores.positive}'. A lower threshold finds more of it:")
    out.table(("Train with", "Threshold", "Sensitivity", "Specificity", "PPV"), rows)


def show_subgroups(out: Terminal, column: str, subgroups: "dict[str, Subgroup]") -> None:
    by_name = {name: main_scores(each.scores) for name, each in subgroups.items()}
    headings = next(iter(by_name.values()))
    rows = [(name, *cells.values()) for name, cells in by_name.items()]
    out.table((column, *headings), rows)
    for name, each in subgroups.items():
        if each.falls_short:
            out.line(f"'{name}' falls clearly short in {', '.join(each.falls_short)}.")


def main_scores(scores: Scores) -> dict[str, str]:
    def ranged(name: str) -> str:
        ends = getattr(scores, f"{name}_interval")
        span = f" ({_number(ends[0])}-{_number(ends[1])})" if ends else ""
        return _number(getattr(scores, name)) + span

    cells = {"Rows": f"{scores.rows:,}"}
    if isinstance(scores, RegressionScores):
        coverage = _number(scores.coverage.measured)
        return cells | {"r2": ranged("r2"), "rmse": ranged("rmse"), "Coverage": coverage}
    cells |= {"Accuracy": ranged("accuracy"), "ROC-AUC": ranged("roc_auc")}
    if scores.positive is not None:
        cells["Sensitivity"] = ranged("sensitivity")
        cells["Specificity"] = ranged("specificity")
    shares = [share for share in scores.coverage.per_class.values() if share is not None]
    return cells | {"Least coverage": _number(min(shares))}


def _show_regression(out: Terminal, scores: RegressionScores) -> None:
    rows = [
        ("r2", _number(scores.r2) + _interval(scores.r2_interval), _number(scores.null_r2)),
        ("mae", _number(scores.mae), _number(scores.null_mae)),
        ("rmse", _number(scores.rmse) + _interval(scores.rmse_interval), _number(scores.null_rmse)),
    ]
    out.table(("Score", "Model", "Predicting the mean"), rows)
    coverage = scores.coverage
    out.line(
        f"Intervals at coverage {coverage.target:g} held {coverage.measured:.1%} of the values."
    )


def _show_classification(out: Terminal, scores: ClassificationScores) -> None:
    low, high = scores.accuracy_interval
    out.line(
        f"  accuracy {scores.accuracy:.3f} (95% interval {low:.3f} to {high:.3f}; "
        f"always guessing the commonest class {scores.null_accuracy:.3f})"
    )
    area = _number(scores.roc_auc) + _interval(scores.roc_auc_interval)
    out.line(f"  ROC-AUC {area}, Brier score {_number(scores.brier)}")
    if scores.positive is not None:
        _show_positive(out, scores)
    coverage = scores.coverage
    rows = []
    for label, each in scores.per_class.items():
        shares = each.precision, each.recall, each.f1, coverage.per_class[label]
        rows.append((label, f"{each.support:,}", *map(_number, shares)))
    out.table(("Class", "Rows", "Precision", "Recall", "F1", "In the set"), rows)
    if len(scores.labels) <= _LARGEST_MATRIX:
        matrix = zip(scores.labels, scores.confusion_matrix, strict=True)
        counts = [(label, *map(str, row)) for label, row in matrix]
        out.table(("Actual \\ predicted", *scores.labels), counts)
    out.line(
        f"At coverage {coverage.target:g}, {coverage.single_label:.0%} of answers have a single "
        "label."
    )


def _show_positive(out: Terminal, scores: ClassificationScores) -> None:
    sensitivity = _number(scores.sensitivity) + _interval(scores.sensitivity_interval)
    specificity = _number(scores.specificity) + _interval(scores.specificity_interval)
    out.line(f"  for '{scores.positive}': sensitivity {sensitivity}, specificity {specificity}")
    values = (
        f"PPV {_number(scores.ppv)}, NPV {_number(scores.npv)}, PR-AUC {_number(scores.pr_auc)}"
    )
    at = "" if scores.threshold is None else f", at a threshold of {_number(scores.threshold)}"
    out.line(f"  {values}{at}")


def _interval(ends: list[float] | None) -> str:
    return f" (95% interval {_number(ends[0])} to {_number(ends[1])})" if ends else ""


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    is_moderate = not value or 0.001 <= abs(value) < 1000
    return f"{value:.3f}" if is_moderate else f"{value:,.6g}"
