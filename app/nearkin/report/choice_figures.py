"""Figures of the choice that cross-validation made."""

import numpy as np

from nearkin.evaluation.validation import ClassificationCv, CrossValidation
from nearkin.report.figures import BLUE, FAINT, ORANGE, Figure, axis, figure, hover, reference_line

_SHARE_FORMAT = ".2~%"
_AMOUNT_FORMAT = ",.4~r"
_ROUND_KS = (1, 2, 3, 5, 10, 20, 50, 100, 200, 500)


def choice_figures(cv: CrossValidation, chosen_k: int) -> dict[str, Figure]:
    return {"elbow": _error_against_k(cv, chosen_k), "folds": _folds(cv)}


def _error_against_k(cv: CrossValidation, chosen_k: int) -> Figure:
    if isinstance(cv, ClassificationCv):
        errors = np.array([1 - each.accuracy for each in cv.by_k])
        name, number_format = "Error rate", _SHARE_FORMAT
    else:
        errors = np.array([each.rmse for each in cv.by_k])
        name, number_format = "RMSE", _AMOUNT_FORMAT
    ks = [each.k for each in cv.by_k]
    spread = np.array([each.std for each in cv.by_k])
    template = hover(f"k = %{{x}}: %{{y:{number_format}}}")

    edge = {
        "x": ks,
        "mode": "lines",
        "line": {"width": 0},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    lower_edge = edge | {"y": np.maximum(errors - spread, 0).tolist()}
    upper_edge = edge | {
        "y": (errors + spread).tolist(),
        "fill": "tonexty",
        "fillcolor": BLUE + FAINT,
    }
    curve = {
        "x": ks,
        "y": errors.tolist(),
        "name": name,
        "mode": "lines+markers",
        "marker": {"size": 5},
        "line": {"color": BLUE},
        "hovertemplate": template,
    }
    chosen = {
        "x": [chosen_k],
        "y": [float(errors[ks.index(chosen_k)])],
        "name": f"Chosen: k = {chosen_k}",
        "mode": "markers",
        "marker": {"color": ORANGE, "size": 13, "symbol": "diamond"},
        "hovertemplate": template,
    }
    round_ks = [k for k in _ROUND_KS if ks[0] <= k <= ks[-1]]
    ticks = round_ks if len(ks) > 5 else ks
    return figure(
        [lower_edge, upper_edge, curve, chosen],
        xaxis=axis("Neighbours, k", type="log", tickvals=ticks),
        yaxis=axis(name, tickformat=number_format),
        showlegend=True,
    )


def _folds(cv: CrossValidation) -> Figure:
    if isinstance(cv, ClassificationCv):
        yaxis = axis("Accuracy", tickformat=_SHARE_FORMAT, autorangeoptions={"clipmax": 1.02})
    else:
        yaxis = axis("RMSE", tickformat=_AMOUNT_FORMAT)
    count = len(cv.scores)
    trace = {
        "x": list(range(1, count + 1)),
        "y": cv.scores,
        "mode": "markers",
        "marker": {"color": BLUE, "size": 9},
        "hovertemplate": hover(f"Fold %{{x}}: %{{y:{yaxis['tickformat']}}}"),
    }
    return figure(
        [trace],
        xaxis=axis("Fold", showgrid=False, dtick=1 + count // 12, range=[0.5, count + 0.5]),
        yaxis=yaxis,
        shapes=[reference_line((0, 1), (cv.mean, cv.mean), xref="paper")],
    )
