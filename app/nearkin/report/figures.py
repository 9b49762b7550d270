"""Building blocks for figures, which are the plain dictionaries that plotly.js draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nearkin.arrays import Floats

Figure = dict[str, Any]
Trace = dict[str, Any]

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#3b3b3b")
BLUE, ORANGE = PALETTE[:2]
GREY = "#7b8794"
FAINT = "22"  # An opacity, to follow a colour.
BLUES = [[0, "#f7fafd"], [0.5, "#6aaed6"], [1, "#08457e"]]
DIVERGING = [[0, "#a84300"], [0.25, "#f0a868"], [0.5, "#fafafa"], [0.75, "#6aaed6"], [1, "#08457e"]]

MOST_ROWS = 30  # Of a bar chart or a heat map.

_LABEL_LENGTH = 24
_LABEL_END = 9  # Long names tend to differ at their ends, so a shortened one keeps this much.
# plotly reads tags, entities and %{...} in every piece of text.
_ENTITIES = {ord(character): f"&#{ord(character)};" for character in "&<>%"}


def plain(text: str) -> str:
    """Text from the data, as plotly must get it to show it unchanged."""
    if not text:
        return text
    # The first letter too: plotly keys its categories by text, and loses one such as `constructor`.
    return f"&#{ord(text[0])};" + text[1:].translate(_ENTITIES)


def figure(traces: list[Trace], height: int = 300, **layout: Any) -> Figure:
    return {"data": traces, "layout": {"height": height, **layout}}


def axis(title: str, **settings: Any) -> dict[str, Any]:
    return {"title": {"text": title}, **settings}


def named_axis(names: Sequence[str], **settings: Any) -> dict[str, Any]:
    """For values that are `plain` names. Ticks are shortened, and hovering shows the whole name."""
    return {
        "type": "category",
        "tickvals": list(range(len(names))),
        "ticktext": [plain(_shortened(name)) for name in names],
        "showgrid": False,
        **settings,
    }


def hover(template: str) -> str:
    """Without the box that names the trace."""
    return template + "<extra></extra>"


def reference_line(x: Sequence[float], y: Sequence[float], **settings: Any) -> dict[str, Any]:
    """A dashed line to compare the data with."""
    line = {"color": GREY, "dash": "dash", "width": 1.5}
    ends = {"x0": x[0], "x1": x[1], "y0": y[0], "y1": y[1]}
    return {"type": "line", **ends, "line": line, **settings}


def bars(
    names: Sequence[str], values: NDArray[Any], texts: list[str], colour: str | Sequence[str] = BLUE
) -> Figure:
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": values.tolist(),
        "y": list(map(plain, names)),
        "text": texts,
        "textposition": "auto",
        "textangle": 0,
        "constraintext": "none",
        "cliponaxis": False,
        "marker": {"color": colour},
        "hovertemplate": hover("%{y}: %{text}"),
    }
    bar_height = 36 if len(names) <= 6 else 24
    return figure(
        [trace],
        height=24 + len(names) * bar_height,
        xaxis={"visible": False},
        yaxis=named_axis(names, autorange="reversed"),
        bargap=0.25,
    )


def heat_map(z: Floats, hover_template: str, **settings: Any) -> Trace:
    """A cell that is NaN stays empty."""
    return {
        "type": "heatmap",
        "z": np.where(np.isnan(z), np.array(None), z.round(4)).tolist(),
        "colorscale": BLUES,
        "zmin": 0,
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "hoverongaps": False,
        "hovertemplate": hover(hover_template),
        **settings,
    }


def matrix(names: Sequence[str], trace: Trace, x_title: str = "", y_title: str = "") -> Figure:
    """A heat map with the same names on both axes. On a narrow screen it scrolls."""
    cell = 70 if len(names) <= 4 else 36 if len(names) <= 12 else 22
    side = cell * len(names)
    margin = 50 + 6 * min(max(map(len, names)), _LABEL_LENGTH)
    labels = list(map(plain, names))
    drawn = figure(
        [trace | {"x": labels, "y": labels}],
        height=side + margin,
        xaxis=named_axis(names, **axis(x_title), autotickangles=[0, -45, -90]),
        yaxis=named_axis(names, **axis(y_title), autorange="reversed"),
    )
    least_width = round(1.25 * side) + margin if len(names) > 4 else 0
    return drawn | {"least_width": least_width}


def largest(sizes: ArrayLike, most: int = MOST_ROWS) -> list[int]:
    """Positions, largest first."""
    order = np.argsort(-np.asarray(sizes), kind="stable")
    return [int(at) for at in order[:most]]


def _shortened(name: str) -> str:
    if len(name) <= _LABEL_LENGTH:
        return name
    return f"{name[: _LABEL_LENGTH - _LABEL_END - 1]}…{name[-_LABEL_END:]}"
