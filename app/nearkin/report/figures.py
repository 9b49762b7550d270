"""Building blocks for figures, which are the plain dicts that plotly.js draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.arrays import Floats

Figure = dict[str, Any]

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#3b3b3b")
BLUE, ORANGE = PALETTE[:2]
GREY = "#7b8794"
BLUES = [[0, "#f7fafd"], [0.5, "#6aaed6"], [1, "#08457e"]]
DIVERGING = [[0, "#a84300"], [0.25, "#f0a868"], [0.5, "#fafafa"], [0.75, "#6aaed6"], [1, "#08457e"]]

MOST_ROWS = 30  # Of a bar chart or a heat map.
_LABEL_LENGTH = 24
# plotly reads tags, entities and %{...} in every piece of text.
_ENTITIES = {ord(character): f"&#{ord(character)};" for character in "&<>%"}


def plain(text: str) -> str:
    """Text from the data, as plotly must get it to show it unchanged."""
    # The first letter too, because plotly keys its categories by text and loses ones such as `constructor`.
    return "".join(f"&#{ord(first)};" for first in text[:1]) + text[1:].translate(_ENTITIES)


def figure(data: list[dict[str, Any]], height: int = 300, **layout: Any) -> Figure:
    return {"data": data, "layout": {"height": height, **layout}}


def axis(title: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": title}, **more}


def named_axis(names: Sequence[str], **more: Any) -> dict[str, Any]:
    """For values that are `plain` names. Ticks are shortened, and hovering shows the whole name."""
    ticks = [plain(_shortened(name)) for name in names]
    return {"type": "category", "tickvals": list(range(len(names))), "ticktext": ticks, "showgrid": False, **more}


def guide_line(x: Sequence[float], y: Sequence[float], **more: Any) -> dict[str, Any]:
    """A dashed line to compare the data with."""
    line = {"color": GREY, "dash": "dash", "width": 1.5}
    return {"type": "line", "x0": x[0], "x1": x[1], "y0": y[0], "y1": y[1], "line": line, **more}


def bars(names: Sequence[str], values: NDArray[Any], texts: list[str], colour: str | Sequence[str] = BLUE) -> Figure:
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
        "hovertemplate": "%{y}: %{text}<extra></extra>",
    }
    height = 24 + len(names) * (36 if len(names) <= 6 else 24)
    return figure([trace], height, xaxis={"visible": False}, yaxis=named_axis(names, autorange="reversed"), bargap=0.25)


def heat_map(z: Floats, hover: str, **more: Any) -> dict[str, Any]:
    return {
        "type": "heatmap",
        "z": np.where(np.isnan(z), np.array(None), z.round(4)).tolist(),
        "colorscale": BLUES,
        "zmin": 0,
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "hoverongaps": False,
        "hovertemplate": hover + "<extra></extra>",
        **more,
    }


def matrix(names: Sequence[str], trace: dict[str, Any], titles: tuple[str, str] = ("", "")) -> Figure:
    """A heat map with the same names on both axes. On a narrow screen it scrolls, to keep its cells legible."""
    cell = 70 if len(names) <= 4 else 36 if len(names) <= 12 else 22
    margin = 50 + 6 * min(max(map(len, names)), _LABEL_LENGTH)
    side = cell * len(names)
    x = named_axis(names, **axis(titles[0]), autotickangles=[0, -45, -90])
    y = named_axis(names, **axis(titles[1]), autorange="reversed")
    labels = list(map(plain, names))
    drawn = figure([trace | {"x": labels, "y": labels}], side + margin, xaxis=x, yaxis=y)
    return drawn | {"least_width": round(1.25 * side) + margin if len(names) > 4 else 0}


def largest(sizes: Any, most: int = MOST_ROWS) -> list[int]:
    """Positions, largest first."""
    return [int(at) for at in np.argsort(-np.asarray(sizes), kind="stable")[:most]]


def _shortened(name: str) -> str:
    # Long names tend to differ at their ends.
    return name if len(name) <= _LABEL_LENGTH else f"{name[: _LABEL_LENGTH - 10]}…{name[-9:]}"
