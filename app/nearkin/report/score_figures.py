"""Figures of the choice and of the result, from the /metrics document."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from nearkin.model.fitted import Fitted
from nearkin.report.figures import (
    BLUE,
    ORANGE,
    Figure,
    axis,
    bars,
    figure,
    guide_line,
    heat_map,
    largest,
    matrix,
    named_axis,
    plain,
)

Scores = dict[str, Any]

_SHARE = {"tickformat": ".0%", "range": [-0.03, 1.03]}
_DIAGONAL = guide_line((0, 1), (0, 1))


def choice_figures(cv: Scores, k: int) -> dict[str, Figure]:
    return {"elbow": _elbow(cv, k), "folds": _folds(cv)}


def result_figures(holdout: Scores) -> dict[str, Figure | None]:
    if "labels" not in holdout:
        return {"fit": _fit(**holdout["actual_by_predicted"]), "residuals": _residuals(**holdout["residuals"])}
    return {
        "confusion": _confusion(holdout["labels"], np.array(holdout["confusion_matrix"])),
        "roc": holdout["roc_curve"] and _roc(**holdout["roc_curve"]),
        "calibration": _calibration(holdout["calibration"]),
        "coverage": _coverage(holdout),
    }


def weights_figure(fitted: Fitted) -> Figure:
    shown = largest(fitted.importance)
    shares = fitted.importance[shown]
    return bars([fitted.features[at].name for at in shown], shares, [f"{share:.1%}" for share in shares])


def _elbow(cv: Scores, chosen: int) -> Figure:
    ks = [entry["k"] for entry in cv["by_k"]]
    scores, spread = (np.array([entry[key] for entry in cv["by_k"]]) for key in (cv["score"], "std"))
    has_labels = cv["score"] == "accuracy"
    errors, name, shape = (1 - scores, "Error rate", ".2~%") if has_labels else (scores, "RMSE", ",.4~r")
    hover = f"k = %{{x}}: %{{y:{shape}}}<extra></extra>"
    band = {"x": ks, "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip", "showlegend": False}
    line = {"x": ks, "mode": "lines+markers", "marker": {"size": 5}, "hovertemplate": hover}
    traces = [
        band | {"y": np.maximum(errors - spread, 0).tolist()},
        band | {"y": (errors + spread).tolist(), "fill": "tonexty", "fillcolor": BLUE + "22"},
        line | {"y": errors.tolist(), "name": name, "line": {"color": BLUE}},
        {
            "x": [chosen],
            "y": [float(errors[ks.index(chosen)])],
            "name": f"Chosen: k = {chosen}",
            "mode": "markers",
            "marker": {"color": ORANGE, "size": 13, "symbol": "diamond"},
            "hovertemplate": hover,
        },
    ]
    ticks = [k for k in (1, 2, 3, 5, 10, 20, 50, 100, 200, 500) if ks[0] <= k <= ks[-1]] if len(ks) > 5 else ks
    xaxis = axis("Neighbours, k", type="log", tickvals=ticks)
    return figure(traces, xaxis=xaxis, yaxis=axis(name, tickformat=shape), showlegend=True)


def _folds(cv: Scores) -> Figure:
    name, shape = ("Accuracy", ".2~%") if cv["score"] == "accuracy" else ("RMSE", ",.4~r")
    folds = list(range(1, len(cv["scores"]) + 1))
    trace = {
        "x": folds,
        "y": cv["scores"],
        "mode": "markers",
        "marker": {"color": BLUE, "size": 9},
        "hovertemplate": f"Fold %{{x}}: %{{y:{shape}}}<extra></extra>",
    }
    return figure(
        [trace],
        xaxis=axis("Fold", showgrid=False, dtick=1 + len(folds) // 12, range=[0.5, len(folds) + 0.5]),
        yaxis=axis(name, tickformat=shape, autorangeoptions={"clipmax": 1.02} if name == "Accuracy" else {}),
        shapes=[guide_line((0, 1), (cv["mean"], cv["mean"]), xref="paper")],
    )


def _confusion(labels: list[str], counts: Any) -> Figure:
    support = counts.sum(axis=1)
    shown = sorted(largest(support))
    counts = counts[np.ix_(shown, shown)]
    many = len(shown) > 12
    trace = heat_map(
        counts / np.maximum(support[shown], 1)[:, None],
        "Actual %{y}, predicted %{x}: %{z:.1%}",
        zmax=1,
        text=[["" if many and not count else f"{count:,}" for count in row] for row in counts.tolist()],
        texttemplate="%{text}",
        textfont={"size": 9 if many else 14},
    )
    return matrix([labels[at] for at in shown], trace, ("Predicted", "Actual"))


def _roc(fpr: list[float], tpr: list[float]) -> Figure:
    trace = {
        "x": fpr,
        "y": tpr,
        "mode": "lines",
        "line": {"color": BLUE, "width": 2.5},
        "hovertemplate": "Finds %{y:.1%}, with %{x:.1%} false alarms<extra></extra>",
    }
    xaxis, yaxis = axis("False positive rate", **_SHARE), axis("True positive rate", **_SHARE)
    return figure([trace], xaxis=xaxis, yaxis=yaxis, shapes=[_DIAGONAL])


def _calibration(bins: list[Scores]) -> Figure:
    stated, observed, rows = ([entry[key] for entry in bins] for key in ("predicted", "observed", "rows"))
    trace = {
        "x": stated,
        "y": observed,
        "customdata": rows,
        "mode": "markers",
        "cliponaxis": False,
        "marker": {"color": BLUE, "size": [6 + 18 * (count / max(rows)) ** 0.5 for count in rows]},
        "hovertemplate": "Stated %{x:.0%}, observed %{y:.0%}, in %{customdata:,} rows<extra></extra>",
    }
    xaxis, yaxis = axis("Stated probability", **_SHARE), axis("Observed share", **_SHARE)
    return figure([trace], xaxis=xaxis, yaxis=yaxis, shapes=[_DIAGONAL])


def _coverage(holdout: Scores) -> Figure:
    target, by_label = holdout["coverage"]["target"], holdout["coverage"]["per_class"]
    support = [holdout["per_class"][label]["support"] for label in holdout["labels"]]
    names = [holdout["labels"][at] for at in sorted(largest(support)) if support[at]]
    shares = [by_label[name] for name in names]
    trace = {
        "x": shares,
        "y": list(map(plain, names)),
        "mode": "markers",
        "marker": {"color": BLUE, "size": 11},
        "hovertemplate": "%{y}: %{x:.1%}<extra></extra>",
    }
    return figure(
        [trace],
        max(150, 70 + 22 * len(names)),
        xaxis=axis("Sets that held the true class", tickformat=".0%", range=[min(*shares, target) - 0.08, 1.008]),
        yaxis=named_axis(names, range=[len(names) - 0.5, -0.5], showgrid=True),
        shapes=[guide_line((target, target), (0, 1), yref="paper")],
    )


def _fit(edges: list[float], counts: list[list[int]]) -> Figure:
    cells = np.where(counts, counts, np.nan)
    trace = heat_map(
        cells.T,
        "Actual about %{x:,.3~r}, predicted about %{y:,.3~r}: %{z:,} rows",
        x=_middles(edges),
        y=_middles(edges),
        colorscale=[[0, "#b7d6ec"], [0.3, "#4a98c9"], [1, "#08457e"]],  # Starts dark enough to show a single row.
        showscale=True,
        colorbar={"thickness": 10, "outlinewidth": 0, "title": {"text": "Rows"}},
    )
    ends = trace["x"][0], trace["x"][-1]
    return figure([trace], 340, xaxis=axis("Actual"), yaxis=axis("Predicted"), shapes=[guide_line(ends, ends)])


def _residuals(edges: list[float], counts: list[int]) -> Figure:
    trace = {
        "type": "bar",
        "x": _middles(edges),
        "y": counts,
        "marker": {"color": BLUE},
        "hovertemplate": "About %{x:,.3~r}: %{y:,} rows<extra></extra>",
    }
    zero = guide_line((0, 0), (0, 1), yref="paper")
    return figure([trace], 340, xaxis=axis("Actual minus predicted"), yaxis=axis("Rows"), shapes=[zero], bargap=0.05)


def _middles(edges: list[float]) -> list[float]:
    """Rounded, because the outer edges are single records' values."""
    digits = 1 - math.floor(math.log10(edges[1] - edges[0]))
    return [round((low + high) / 2, digits) for low, high in pairwise(edges)]
