"""`nearkin report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from nearkin.cli import options
from nearkin.errors import SettingsError

Output = Annotated[
    Path | None, Option("--output", "-o", help="The HTML file to write. Default: NAME-report.html.")
]


def report(
    model: options.ModelName,
    output: Output = None,
    models_dir: options.ModelsDir = options.MODELS_DIR,
) -> None:
    """Write the report of a model and its data as one HTML file, which holds no single record."""
    from nearkin.artifact import load
    from nearkin.artifact.folder import SUFFIX, locate
    from nearkin.cli.display import Terminal
    from nearkin.files import is_stream, replacing
    from nearkin.report.render import report_body, report_file

    path = locate(model, models_dir)
    if output and (output.resolve() == path.resolve() or output.suffix.lower() == SUFFIX):
        raise SettingsError(f"{output} is the name of a model file. Name an .html file with -o.")
    if output and output.is_file() and not is_stream(output) and _holds_something_else(output):
        raise SettingsError(
            f"{output} is no report, and would be lost. Name an .html file with -o."
        )
    loaded = load(path)
    output = output or Path(f"{loaded.name}-report.html")
    html = report_file(loaded.name, report_body(loaded))
    with replacing(output) as stream:
        stream.write(html.encode())
    Terminal(stderr=True).line(f"Wrote {output}.")


def _holds_something_else(path: Path) -> bool:
    return path.suffix.lower() not in (".html", ".htm") and path.stat().st_size > 0
