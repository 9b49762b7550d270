"""Figures of how well the model scored, and of what it weighs."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nearkin.arrays import Floats
from nearkin.evaluation.scores import (
    CalibrationBin,
    ClassificationScores,
    Histogram,
    Histogram2d,
    RegressionScores,
    RocCurve,
    Scores,
)
from nearkin.report.figures import (
    BLUE,
    Figure,
    axis,
    figure,
    heat_map,
    hover,
    largest,
    named_axis,
    plain,
    reference_line,
)
from nearkin.report.grids import Bar, Matrix, shaded

_SHARE_AXIS = {"tickformat": ".0%", "range": [-0.03, 1.03]}
_DIAGONAL = reference_line((0, 1), (0, 1))
# It starts dark enough to show a single row.
_COUNT_COLOURS = [[0, "#b7d6ec"], [0.3, "#4a98c9"], [1, "#08457e"]]


def result_figures(scores: Scores) -> dict[str, Figure | Matrix | None]:
    if isinstance(scores, RegressionScores):
        return {"fit": _fit(scores.actual_by_predicted), "residuals": _residuals(scores.residuals)}
    return {
        "confusion": _confusion(scores),
        "roc": _roc(scores.roc_curve) if scores.roc_curve else None,
        "calibration": _calibration(scores.calibration),
        "coverage": _coverage(scores),
    }


def importance_bars(names: Sequence[str], importance: Floats) -> list[Bar]:
    most = importance.max() or 1
    return [
        Bar(names[at], importance[at] / most, f"{importance[at]:.1%}") for at in largest(importance)
    ]


def _confusion(scores: ClassificationScores) -> Matrix:
    counts = scores.confusion_matrix
    support = list(map(sum, counts))
    shown = sorted(largest(support))
    cells = [
        [shaded(f"{counts[row][at]:,}", counts[row][at] / max(support[row], 1)) for at in shown]
        for row in shown
    ]
    return Matrix([scores.labels[at] for at in shown], cells)


def _roc(curve: RocCurve) -> Figure:
    trace = {
        "x": curve.fpr,
        "y": curve.tpr,
        "mode": "lines",
        "line": {"color": BLUE, "width": 2.5},
        "hovertemplate": hover("Finds %{y:.1%}, with %{x:.1%} false alarms"),
    }
    if curve.thresholds:
        text = "From %{customdata:.1%} on, finds %{y:.1%}, with %{x:.1%} false alarms"
        trace |= {"customdata": curve.thresholds, "hovertemplate": hover(text)}
    return figure(
        [trace],
        xaxis=axis("False alarms", **_SHARE_AXIS),
        yaxis=axis("Found", **_SHARE_AXIS),
        shapes=[_DIAGONAL],
    )


def _calibration(bins: list[CalibrationBin]) -> Figure:
    rows = [each.rows for each in bins]
    sizes = [6 + 18 * math.sqrt(count / max(rows)) for count in rows]
    trace = {
        "x": [each.predicted for each in bins],
        "y": [each.observed for each in bins],
        "customdata": rows,
        "mode": "markers",
        "cliponaxis": False,
        "marker": {"color": BLUE, "size": sizes},
        "hovertemplate": hover("Stated %{x:.0%}, observed %{y:.0%}, in %{customdata:,} rows"),
    }
    highest = [max(each.predicted, each.observed) for each in bins]
    top = min(1, 1.2 * max(0.01, *highest))
    as_far_as_needed = _SHARE_AXIS | {"range": [-0.03 * top, 1.03 * top]}
    return figure(
        [trace],
        xaxis=axis("Stated probability", **as_far_as_needed),
        yaxis=axis("Observed share", **as_far_as_needed),
        shapes=[reference_line((0, top), (0, top))],
    )


def _coverage(scores: ClassificationScores) -> Figure:
    target = scores.coverage.target
    support = [scores.per_class[label].support for label in scores.labels]
    names = [scores.labels[at] for at in sorted(largest(support)) if support[at]]
    shares = [scores.coverage.per_class[name] or 0.0 for name in names]
    trace = {
        "x": shares,
        "y": list(map(plain, names)),
        "mode": "markers",
        "marker": {"color": BLUE, "size": 11},
        "hovertemplate": hover("%{y}: %{x:.1%}"),
    }
    shown_range = [min(*shares, target) - 0.08, 1.008]
    return figure(
        [trace],
        height=max(150, 70 + 22 * len(names)),
        xaxis=axis("Sets that held the true class", tickformat=".0%", range=shown_range),
        yaxis=named_axis(names, range=[len(names) - 0.5, -0.5], showgrid=True),
        shapes=[reference_line((target, target), (0, 1), yref="paper")],
    )


def _fit(histogram: Histogram2d) -> Figure:
    counts = np.where(histogram.counts, histogram.counts, np.nan)
    middles = _middles(histogram.edges)
    trace = heat_map(
        counts.T,
        "Actual about %{x:,.3~r}, predicted about %{y:,.3~r}: %{z:,} rows",
        x=middles,
        y=middles,
        colorscale=_COUNT_COLOURS,
        showscale=True,
        colorbar={"thickness": 10, "outlinewidth": 0, "title": {"text": "Rows"}},
    )
    ends = middles[0], middles[-1]
    return figure(
        [trace],
        height=340,
        xaxis=axis("Actual"),
        yaxis=axis("Predicted"),
        shapes=[reference_line(ends, ends)],
    )


def _residuals(histogram: Histogram) -> Figure:
    trace = {
        "type": "bar",
        "x": _middles(histogram.edges),
        "y": histogram.counts,
        "marker": {"color": BLUE},
        "hovertemplate": hover("About %{x:,.3~r}: %{y:,} rows"),
    }
    return figure(
        [trace],
        height=340,
        xaxis=axis("Actual minus predicted"),
        yaxis=axis("Rows"),
        shapes=[reference_line((0, 0), (0, 1), yref="paper")],
        bargap=0.05,
    )


def _middles(edges: list[float]) -> list[float]:
    """Rounded, because the outer edges are single records' values."""
    digits = 1 - math.floor(math.log10(edges[1] - edges[0]))
    return [round((low + high) / 2, digits) for low, high in pairwise(edges)]
