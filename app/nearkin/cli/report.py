"""`nearkin report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from nearkin.cli import options
from nearkin.errors import SettingsError


def report(
    model: options.ModelName,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The HTML file to write. Default: NAME-report.html.")
    ] = None,
    models_dir: options.ModelsDir = options.MODELS_DIR,
) -> None:
    """Write the report of a model and its data as one HTML file, which holds no individual record."""
    from nearkin import artifact
    from nearkin.cli import display
    from nearkin.files import replacing
    from nearkin.report.render import report_body, report_file

    path = artifact.locate(model, models_dir)
    if output and (output.resolve() == path.resolve() or output.suffix.lower() == artifact.SUFFIX):
        raise SettingsError(f"{output} is the name of a model file. Name an .html file with -o.")
    loaded = artifact.load(path)
    output = output or Path(f"{loaded.name}-report.html")
    with replacing(output) as stream:
        stream.write(report_file(loaded.name, report_body(loaded)).encode())
    display.console(stderr=True).print(f"Wrote {output}.")
