"""Templates to HTML."""

import base64
import hashlib
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nearkin import __version__
from nearkin.model.card import model_card
from nearkin.model.model import Model
from nearkin.report.data_figures import data_figures
from nearkin.report.score_figures import choice_figures, result_figures, weights_figure
from nearkin.web.assets import assets


def render(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(context)


def report_body(model: Model) -> str:
    """The report as an HTML fragment, for the page and for the file. It holds aggregates only."""
    metrics = model.metrics
    cv, holdout = metrics["cv"], metrics["holdout"]
    return render(
        "report.html",
        card=model_card(model),
        cv=cv,
        holdout=holdout,
        data=data_figures(model.fitted),
        choice=cv and choice_figures(cv, model.fitted.k),
        result=holdout and result_figures(holdout),
        weights=weights_figure(model.fitted),
    )


def report_file(name: str, body: str) -> str:
    """The report with its styles and scripts, under a policy that forbids every request."""
    style, plotly, plots = (assets()[file].read_text("utf-8") for file in ("style.css", "plotly.min.js", "plots.js"))
    plots += "\nwatchPlots(document);\n"
    hashes = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in (plotly, plots)]
    return render("file.html", name=name, body=body, style=style, plotly=plotly, plots=plots, hashes=hashes)


def _percent(share: float | None, digits: int = 1) -> str:
    if share is None:
        return "n/a"
    text = f"{share:.{digits}%}"
    return f">{1 - 0.01 / 10**digits:.{digits}%}" if share < 1 and text.startswith("100") else text


def _number(value: float | None) -> str:
    if value is None:
        return "n/a"
    if value and not 0.001 <= abs(value) < 1e12:
        return f"{value:.3g}"
    return f"{value:,.{3 if abs(value) < 10 else 1 if abs(value) < 1000 else 0}f}"


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"percent": _percent, "number": _number, "count": "{:,}".format}
_TEMPLATES.globals["nearkin_version"] = __version__
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
