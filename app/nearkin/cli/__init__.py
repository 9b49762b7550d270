"""The `nearkin` command. Each imports what it needs when it runs, so that help appears at once."""

import atexit
import errno
import gc
import io
import os
import sys
from typing import Annotated

import typer

from nearkin import __version__
from nearkin.cli.drift import drift
from nearkin.cli.lifecycle import rollback, update
from nearkin.cli.report import report
from nearkin.cli.score import evaluate, predict
from nearkin.cli.serve import serve
from nearkin.cli.train import train
from nearkin.errors import NearkinError

_CANNOT_WRITE = errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EPIPE

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in train, serve, predict, evaluate, report, drift, update, rollback:
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"nearkin {__version__}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_print_version, help="Print the version.")
]


@app.callback()
def _root(version: Version = False) -> None:
    """k-nearest-neighbour prediction, with the records behind every answer.

    For research; not a medical device.
    """


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Labels may be in any script, whatever the locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports and tables make many objects and next to no garbage. Collecting less often takes
    # `predict` on a million rows from 14.3 s to 12.3.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # The last collection would walk every library, for 0.3 s.
    try:
        _run(arguments)
    except NearkinError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        if error.errno not in _CANNOT_WRITE:
            raise
        # What is still buffered would fail again at exit, with a second message.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(f"Error: Cannot write the output: {error.strerror}.")


def _run(arguments: list[str] | None) -> None:
    try:
        app(arguments, prog_name="nearkin")
    finally:
        sys.stdout.flush()
