"""Running independent tasks on this machine's cores or on a Dask cluster, through joblib."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from nearkin.errors import SettingsError

Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    jobs: int
    backend: Any = "threading"  # The kernels release the GIL, and threads start at once.

    def map(self, function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]) -> Iterator[Result]:
        """Results in order. Tasks are taken a few at a time, so a stream of them needs constant memory."""
        tasks = iter(tasks)
        with joblib.Parallel(self.jobs, backend=self.backend, batch_size=1) as parallel:
            while some := list(islice(tasks, 5 * self.jobs)):
                yield from parallel(joblib.delayed(_run)(function, task) for task in some)


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """`jobs` defaults to the cores that this process may use, which in a container is its quota."""
    count = joblib.effective_n_jobs(jobs or -1)
    with ExitStack() as stack:
        stack.enter_context(_blas().limit(limits=1))
        if scheduler is None:
            yield Workers(count)
            return
        client = stack.enter_context(_connect(scheduler))
        stack.enter_context(joblib.parallel_config(backend="dask"))
        yield Workers(max(2, sum(client.nthreads().values())), None)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SettingsError(
            '--scheduler needs Dask. Install it with `pip install ".[dask]"` from a clone, '
            'or `pip install "dask[distributed]"`.'
        ) from None
    try:
        client: Any = Client(scheduler, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise SettingsError(f"No Dask scheduler answers at {scheduler}. Check the address.") from None
    if not client.nthreads():
        client.close()
        raise SettingsError(
            f"The Dask scheduler at {scheduler} has no workers. Start one with `dask worker`."
        )
    return client


@cache
def _blas() -> Any:
    return ThreadpoolController()


def _run(function: Callable[..., Result], task: tuple[Any, ...]) -> Result:
    # One BLAS thread: the tasks already fill the cores, and sums then round the same way everywhere.
    _blas().limit(limits=1)
    return function(*task)
