"""`nearkin serve`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

ModelsDir = Annotated[Path | None, Option(help="The folder of model files. Default: ./models.")]
Host = Annotated[str | None, Option(help="The address to listen on. Default: 127.0.0.1.")]
Port = Annotated[int | None, Option(help="Default: 8000.")]
RootPath = Annotated[
    str | None, Option(metavar="PATH", help="The prefix under which a proxy serves it.")
]
Workers = Annotated[int | None, Option(help="Server processes. Default: 1.")]
Default = Annotated[str | None, Option(metavar="NAME", help="The model behind /predict.")]
NoAuth = Annotated[
    bool, Option("--no-auth", help="Serve private models to the network without a key.")
]
AccessLog = Annotated[bool, Option("--access-log", help="Log every request.")]
AuditLog = Annotated[
    Path | None, Option(metavar="FILE", help="Append a line for each answered request.")
]
Open = Annotated[bool, Option("--open", help="Open the web page in a browser.")]


def serve(
    models_dir: ModelsDir = None,
    host: Host = None,
    port: Port = None,
    root_path: RootPath = None,
    workers: Workers = None,
    default: Default = None,
    no_auth: NoAuth = False,
    access_log: AccessLog = False,
    audit_log: AuditLog = None,
    open_page: Open = False,
) -> None:
    """Serve every model in a folder over HTTP.

    Options are also NEARKIN_* variables, and the keys are NEARKIN_API_KEY and NEARKIN_PREDICT_KEY.
    """
    from nearkin.artifact.folder import model_files
    from nearkin.server.settings import load_settings

    settings = load_settings(
        models_dir=models_dir,
        host=host,
        port=port,
        root_path=root_path,
        workers=workers,
        default=default,
        no_auth=no_auth or None,
        access_log=access_log or None,
        audit_log=audit_log,
        open=open_page or None,
    )
    if not model_files(settings.models_dir):
        _train_bundled(settings.models_dir)
    from nearkin.server.runtime.run import run  # Late, so that compiling can begin sooner.

    run(settings)


def _train_bundled(folder: Path) -> None:
    from nearkin.cli.train import train
    from nearkin.model.precompile import compiling_ahead
    from nearkin.tables.bundled import BUNDLED

    message = f"There is no model in {folder}, so the bundled ones are trained first."
    print(message, file=sys.stderr, flush=True)
    with compiling_ahead():
        for name in BUNDLED:
            train(name, models_dir=folder)
            print(flush=True)
