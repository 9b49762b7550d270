"""What the commands that run a model over a file have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from nearkin.artifact import load
from nearkin.cli import display
from nearkin.model.options import PredictOptions
from nearkin.parallel import workers
from nearkin.scoring.job import Job
from nearkin.tables.reader import ReadOptions


@contextmanager
def open_job(
    stage: str,
    model: Path,
    file: Path,
    read_options: ReadOptions,
    *,
    coverage: float | None = None,
    extrapolate: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    shows_bar: bool = True,
) -> Iterator[Job]:
    """With its workers, and a progress bar that says `stage`."""
    options = PredictOptions(coverage=coverage, extrapolate=extrapolate)
    loaded = load(model)
    with display.progress(stage, shows_bar) as advance, workers(jobs or -1, scheduler) as pool:
        yield Job(
            model=loaded,
            file=file,
            read_options=read_options,
            options=options,
            workers=pool,
            progress=partial(advance, stage),
        )
