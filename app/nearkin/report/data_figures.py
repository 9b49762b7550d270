"""Figures of the training data. Each is made of counts or correlations, never of single records."""

from typing import Any

import numpy as np

from nearkin.arrays import Floats
from nearkin.model.fitted import Fitted
from nearkin.report import profile
from nearkin.report.correlation import correlation_matrix, feature_column, strengths, target_column
from nearkin.report.figures import (
    BLUE,
    DIVERGING,
    GREY,
    MOST_ROWS,
    PALETTE,
    Figure,
    axis,
    bars,
    figure,
    heat_map,
    largest,
    matrix,
    named_axis,
    plain,
)

_MOST_DISTRIBUTIONS = 200
_MOST_WRITTEN_CORRELATIONS = 12  # Larger matrices have no room for the numbers.
# A line style and a bar pattern for each group, so that colour is never the only clue. More groups become rows.
_MARKS = (("solid", ""), ("dash", "/"), ("dot", "."), ("dashdot", "x"))


def data_figures(fitted: Fitted) -> dict[str, Any]:
    groups = profile.groups(fitted)
    missing = np.isnan(fitted.values).sum(axis=0)
    overlaid = len(groups.names) <= len(_MARKS)
    telling = largest(strengths(fitted), _MOST_DISTRIBUTIONS)
    return {
        "balance": _target_histogram(fitted) if fitted.target.labels is None else _class_balance(groups),
        "missing": _missing(fitted, missing) if missing.any() else None,
        "features_with_gaps": np.count_nonzero(missing),
        "legend": list(zip(groups.names, PALETTE, _MARKS, strict=False)) if overlaid else [],
        "distributions": {fitted.features[at].name: _distribution(fitted, at, groups, overlaid) for at in telling},
        "correlation": _correlation(fitted, telling[:MOST_ROWS]),
    }


def _counted(counts: Any, rows: int) -> list[str]:
    return [f"{count:,} ({count / rows:.1%})" for count in counts]


def _class_balance(groups: profile.Groups) -> Figure:
    counts = np.bincount(groups.of_row, minlength=len(groups.names))
    shown = largest(counts)
    colour = [PALETTE[at] for at in shown] if len(counts) <= len(PALETTE) else BLUE
    return bars([groups.names[at] for at in shown], counts[shown], _counted(counts[shown], counts.sum()), colour)


def _target_histogram(fitted: Fitted) -> Figure:
    bins = profile.number_bins(fitted.outcomes)
    trace = {
        "type": "bar",
        "x": bins.middles,
        "y": np.bincount(bins.of_row).tolist(),
        "customdata": bins.names,
        "marker": {"color": BLUE},
        "hovertemplate": "%{customdata}: %{y:,} rows<extra></extra>",
    }
    return figure([trace], 220, xaxis=axis(plain(fitted.target.name)), yaxis=axis("Rows"), bargap=0.05)


def _missing(fitted: Fitted, missing: Any) -> Figure:
    shown = [at for at in largest(missing, 20) if missing[at]]
    names = [fitted.features[at].name for at in shown]
    drawn = bars(names, missing[shown], _counted(missing[shown], len(fitted.values)), GREY)
    drawn["layout"]["xaxis"]["range"] = [0, len(fitted.values)]  # So that a few gaps look few.
    return drawn


def _distribution(fitted: Fitted, at: int, groups: profile.Groups, overlaid: bool) -> Figure:
    categories, values = fitted.features[at].categories, fitted.values[:, at].copy()
    bins = profile.number_bins(values) if categories is None else profile.category_bins(values, categories)
    shares = profile.shares_by_group(bins, groups)
    labels = list(map(plain, bins.names))
    x = bins.middles or labels
    xaxis = {"showgrid": False} if bins.middles else named_axis(bins.names)
    if overlaid:
        traces = [_group_trace(place, name, shares[place], bins) | {"x": x} for place, name in enumerate(groups.names)]
        return figure(traces, 180, xaxis=xaxis, yaxis={"tickformat": ".0%", "rangemode": "tozero", "nticks": 5})
    shown = sorted(largest(np.bincount(groups.of_row)))
    names = [groups.names[place] for place in shown]
    trace = heat_map(shares[shown], "%{y}: %{z:.1%} at %{x}", x=x, y=list(map(plain, names)))
    return figure([trace], 70 + 15 * len(names), xaxis=xaxis, yaxis=named_axis(names, autorange="reversed"))


def _group_trace(place: int, name: str, shares: Floats, bins: profile.Bins) -> dict[str, Any]:
    colour, (dash, pattern) = PALETTE[place], _MARKS[place]
    trace = {
        "y": shares.round(4).tolist(),
        "hovertext": [plain(f"{name}, {each}") for each in bins.names],
        "hovertemplate": "%{hovertext}: %{y:.1%}<extra></extra>",
    }
    if len(bins.middles or ()) <= 3:
        hatching = {"shape": pattern, "fgcolor": "white", "bgcolor": colour, "size": 6, "solidity": 0.2}
        return trace | {"type": "bar", "marker": {"color": colour, "pattern": hatching}}
    line = {"color": colour, "dash": dash, "width": 2}
    return trace | {"mode": "lines", "line": line, "fill": "tozeroy", "fillcolor": colour + "22"}


def _correlation(fitted: Fitted, features: list[int]) -> Figure:
    columns = [target_column(fitted), *(feature_column(fitted, at) for at in features)]
    trace = heat_map(
        correlation_matrix(columns),
        "%{y} and %{x}: %{z:.2f}",
        colorscale=DIVERGING,
        zmin=-1,
        zmax=1,
        showscale=True,
        colorbar={"thickness": 10, "outlinewidth": 0, "tickvals": [-1, -0.5, 0, 0.5, 1]},
        texttemplate="%{z:.2f}" if len(columns) <= _MOST_WRITTEN_CORRELATIONS else "",
        textfont={"size": 11},
    )
    names = [column.name for column in columns]
    return matrix(names, trace) | {"unordered": any(column.unordered for column in columns)}
