"""Figures of the training data. Each is made of counts or correlations, never of single records."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.report import profile
from nearkin.report.correlation import (
    Variable,
    correlation_matrix,
    feature_variable,
    strengths,
    target_variable,
)
from nearkin.report.figures import (
    BLUE,
    FAINT,
    GREY,
    MOST_ROWS,
    PALETTE,
    Figure,
    Trace,
    axis,
    figure,
    heat_map,
    hover,
    largest,
    named_axis,
    plain,
)
from nearkin.report.grids import NEGATIVE, POSITIVE, UNSIGNED, Bar, Cell, Matrix, shaded
from nearkin.schema.dataset import Dataset

_MOST_DISTRIBUTIONS = 200
_MOST_WITH_GAPS = 20


class Style(NamedTuple):
    """How one stratum is drawn. Colour is never the only clue."""

    colour: str
    dash: str
    pattern: str


# More strata than these become the rows of a heat map.
_STYLES = (
    Style(PALETTE[0], "solid", ""),
    Style(PALETTE[1], "dash", "/"),
    Style(PALETTE[2], "dot", "."),
    Style(PALETTE[3], "dashdot", "x"),
)


@dataclass(frozen=True, kw_only=True)
class DataFigures:
    """What data.html shows."""

    balance: list[Bar]  # Empty for regression.
    target: Figure | None  # For regression.
    missing: list[Bar]
    features_with_gaps: int
    legend: dict[str, Style]  # By stratum. Empty where they are too many to overlay.
    distributions: dict[str, Figure]  # By feature.
    correlation: Matrix
    has_unordered: bool  # Among the correlated columns.


def data_figures(dataset: Dataset, positive: str | None) -> DataFigures:
    strata = profile.strata(dataset)
    gaps = np.isnan(dataset.values).sum(axis=0)
    can_overlay = len(strata.names) <= len(_STYLES)
    legend = dict(zip(strata.names, _STYLES, strict=False)) if can_overlay else {}
    target = target_variable(dataset, positive)
    telling = largest(strengths(dataset, target), _MOST_DISTRIBUTIONS)
    distributions = {
        dataset.features[at].name: _distribution(_bins(dataset, at), strata, legend)
        for at in telling
    }
    variables = [target, *(feature_variable(dataset, at) for at in telling[:MOST_ROWS])]
    return DataFigures(
        balance=_class_balance(strata) if dataset.target.labels else [],
        target=None if dataset.target.labels else _target_histogram(dataset),
        missing=_missing(dataset, gaps),
        features_with_gaps=int(np.count_nonzero(gaps)),
        legend=legend,
        distributions=distributions,
        correlation=_correlation(variables),
        has_unordered=any(variable.unordered for variable in variables),
    )


def _with_share(count: int, rows: int) -> str:
    return f"{count:,} ({count / rows:.1%})"


def _class_balance(classes: profile.Strata) -> list[Bar]:
    sizes = classes.sizes
    colours = PALETTE if len(sizes) <= len(_STYLES) else [BLUE] * len(sizes)
    return [
        Bar(
            classes.names[at],
            sizes[at] / sizes.max(),
            _with_share(sizes[at], sizes.sum()),
            colours[at],
        )
        for at in largest(sizes)
    ]


def _target_histogram(dataset: Dataset) -> Figure:
    bins = profile.number_bins(dataset.outcomes)
    trace = {
        "type": "bar",
        "x": bins.middles,
        "y": np.bincount(bins.of_row).tolist(),
        "customdata": bins.names,
        "marker": {"color": BLUE},
        "hovertemplate": hover("%{customdata}: %{y:,} rows"),
    }
    xaxis = axis(plain(dataset.target.name))
    return figure([trace], height=220, xaxis=xaxis, yaxis=axis("Rows"), bargap=0.05)


def _missing(dataset: Dataset, gaps: Ints) -> list[Bar]:
    rows = len(dataset)  # The whole width, so that a few gaps look few.
    return [
        Bar(dataset.features[at].name, gaps[at] / rows, _with_share(gaps[at], rows), GREY)
        for at in largest(gaps, _MOST_WITH_GAPS)
        if gaps[at]
    ]


def _bins(dataset: Dataset, at: int) -> profile.Bins:
    values = np.ascontiguousarray(dataset.values[:, at])
    categories = dataset.features[at].categories
    return profile.category_bins(values, categories) if categories else profile.number_bins(values)


def _distribution(bins: profile.Bins, strata: profile.Strata, legend: dict[str, Style]) -> Figure:
    shares = profile.shares_by_stratum(bins, strata)
    labels = list(map(plain, bins.names))
    x = bins.middles or labels
    xaxis = {"showgrid": False} if bins.middles else named_axis(bins.names)
    # Names that do not fit side by side are slanted.
    for_ticks = 0 if bins.middles or len("".join(bins.names)) < 30 else 70
    if legend:
        traces = [
            _stratum_trace(name, style, shares[at], bins) | {"x": x}
            for at, (name, style) in enumerate(legend.items())
        ]
        yaxis = {"tickformat": ".0%", "rangemode": "tozero", "nticks": 5}
        return figure(traces, height=180 + for_ticks, xaxis=xaxis, yaxis=yaxis)
    shown = sorted(largest(strata.sizes))
    names = [strata.names[at] for at in shown]
    trace = heat_map(shares[shown], "%{y}: %{z:.1%} at %{x}", x=x, y=list(map(plain, names)))
    yaxis = named_axis(names, autorange="reversed")
    return figure([trace], height=60 + for_ticks + 19 * len(names), xaxis=xaxis, yaxis=yaxis)


def _stratum_trace(name: str, style: Style, shares: Floats, bins: profile.Bins) -> Trace:
    trace = {
        "y": shares.round(4).tolist(),
        "hovertext": [plain(f"{name}, {each}") for each in bins.names],
        "hovertemplate": hover("%{hovertext}: %{y:.1%}"),
    }
    if bins.middles and len(bins.middles) > 3:
        line = {"color": style.colour, "dash": style.dash, "width": 2}
        fill = {"fill": "tozeroy", "fillcolor": style.colour + FAINT}
        return trace | {"mode": "lines", "line": line} | fill
    hatching = {
        "shape": style.pattern,
        "fgcolor": "white",
        "bgcolor": style.colour,
        "size": 6,
        "solidity": 0.2,
    }
    return trace | {"type": "bar", "marker": {"color": style.colour, "pattern": hatching}}


def _correlation(variables: list[Variable]) -> Matrix:
    cells = [
        [
            _correlation_cell(value, is_signed=not (one.unordered or other.unordered))
            for other, value in zip(variables, row, strict=True)
        ]
        for one, row in zip(variables, correlation_matrix(variables).tolist(), strict=True)
    ]
    return Matrix([variable.name for variable in variables], cells)


def _correlation_cell(value: float, is_signed: bool) -> Cell:
    digits = f"{abs(value):.2f}".removeprefix("0").removesuffix(".00") or "0"
    if not is_signed:
        return shaded(f"({digits})", value, UNSIGNED)
    sign = "\N{MINUS SIGN}" if value < 0 and digits != "0" else ""
    return shaded(sign + digits, abs(value), NEGATIVE if value < 0 else POSITIVE)
