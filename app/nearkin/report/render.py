"""The report as HTML."""

import base64
import hashlib

from nearkin import __version__
from nearkin.evaluation.operating_points import operating_points
from nearkin.model.card import model_card
from nearkin.model.model import Model
from nearkin.report.choice_figures import choice_figures
from nearkin.report.data_figures import data_figures
from nearkin.report.result_figures import importance_bars, result_figures
from nearkin.web.assets import assets
from nearkin.web.render import environment


def report_body(model: Model) -> str:
    """The report as an HTML fragment, for the page and for the file. It holds aggregates only."""
    fitted = model.fitted
    cv = fitted.validation.cv
    holdout = fitted.validation.holdout
    return _TEMPLATES.get_template("report.html").render(
        card=model_card(model),
        cv=cv,
        holdout=holdout,
        data=data_figures(fitted.dataset, fitted.settings.positive),
        choice=cv and choice_figures(cv, fitted.rule.k),
        result=holdout and result_figures(holdout),
        operating_points=operating_points(holdout) if holdout else [],
        grouped_by=model.provenance.grouped_by or model.provenance.id_column,
        weights=importance_bars(model.schema.names, fitted.importance),
    )


def report_file(name: str, body: str) -> str:
    """The report with its styles and scripts, under a policy that forbids every request."""
    plotly = _asset("plotly.min.js")
    plots = _asset("plots.js") + "\nwatchPlots(document);\n"
    return _TEMPLATES.get_template("file.html").render(
        name=name,
        body=body,
        style=_asset("style.css"),
        plotly=plotly,
        plots=plots,
        hashes=[_script_hash(plotly), _script_hash(plots)],
        nearkin_version=__version__,
    )


def _asset(name: str) -> str:
    return assets()[name].read_text("utf-8")


def _script_hash(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _percent(share: float | None, digits: int = 1) -> str:
    if share is None:
        return "n/a"
    text = f"{share:.{digits}%}"
    if share < 1 and text.startswith("100"):  # Rounding must not claim perfection.
        return f">{1 - 0.01 / 10**digits:.{digits}%}"
    return text


def _number(value: float | None) -> str:
    if value is None:
        return "n/a"
    size = abs(value)
    if value and not 0.001 <= size < 1e12:
        return f"{value:.3g}"
    decimals = 3 if size < 10 else 1 if size < 1000 else 0
    return f"{value:,.{decimals}f}"


_TEMPLATES = environment("nearkin.report")
_TEMPLATES.filters |= {"percent": _percent, "number": _number, "count": "{:,}".format}
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
