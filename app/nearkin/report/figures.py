"""Building blocks for figures, which are the plain dictionaries that plotly.js draws."""

from collections.abc import Sequence
from os.path import commonprefix
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nearkin.arrays import Floats

Figure = dict[str, Any]
Trace = dict[str, Any]

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#3b3b3b")
BLUE, ORANGE = PALETTE[:2]
GREY = "#7b8794"
FAINT = "22"  # An opacity, to follow a colour.
BLUES = [[0, "#f7fafd"], [0.5, "#6aaed6"], [1, "#08457e"]]

MOST_ROWS = 30  # Of a bar chart or a heat map.

_LABEL_LENGTH = 18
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
        "ticktext": list(map(plain, short_names(names))),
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


def largest(sizes: ArrayLike, most: int = MOST_ROWS) -> list[int]:
    """Positions, largest first."""
    order = np.argsort(-np.asarray(sizes), kind="stable")
    return [int(at) for at in order[:most]]


def short_names(names: Sequence[str]) -> list[str]:
    """Names that differ stay different: a cut keeps the place where one parts from its likest."""
    short = [_around(name, _first_difference(name, names)) for name in names]
    is_unique = len(set(short)) == len(set(names))
    return short if is_unique else [f"{at}. {each}" for at, each in enumerate(short, 1)]


def _first_difference(name: str, names: Sequence[str]) -> int:
    shared = (commonprefix([name, other]) for other in names if other != name)  # noqa: RUF071
    return max(map(len, shared), default=0)


def _around(name: str, place: int) -> str:
    if len(name) <= _LABEL_LENGTH:
        return name
    if place < _LABEL_LENGTH - 1:
        return f"{name[: _LABEL_LENGTH - 1]}…"
    # From the start of a word shortly before that place.
    earliest = place - _LABEL_LENGTH // 2
    breaks = (at + 1 for at in range(earliest, place) if name[at] in " _")
    start = next(breaks, earliest)
    ending = "…" if start + _LABEL_LENGTH - 2 < len(name) else ""
    return f"…{name[start : start + _LABEL_LENGTH - 2]}{ending}"
