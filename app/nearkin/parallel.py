"""Running independent tasks on this machine's cores, or through joblib on a Dask cluster."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from nearkin.errors import SettingsError

Result = TypeVar("Result")

_TASKS_PER_JOB = 5


@dataclass(frozen=True)
class Workers:
    """Where tasks run. `workers` makes one."""

    jobs: int
    on_cluster: bool = False

    def map(
        self, function: Callable[..., Result], shared: Any, tasks: Iterable[tuple[Any, ...]]
    ) -> Iterator[Result]:
        """`function(shared, *task)` for each task, in order. A cluster is sent `shared` once.

        Tasks are taken a few at a time, so a stream of them needs constant memory.
        """
        if self.on_cluster:
            return self._on_cluster(function, shared, iter(tasks))
        if self.jobs == 1:
            return (_run(function, shared, task) for task in tasks)
        return self._on_threads(function, shared, tasks)

    def _on_threads(
        self, function: Callable[..., Result], shared: Any, tasks: Iterable[tuple[Any, ...]]
    ) -> Iterator[Result]:
        """The kernels release the GIL. The threads stay busy while further tasks are made."""
        pool = ThreadPoolExecutor(self.jobs)
        pending: deque[Future[Result]] = deque()
        try:
            for task in tasks:
                pending.append(pool.submit(_run, function, shared, task))
                if len(pending) >= _TASKS_PER_JOB * self.jobs:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _on_cluster(
        self, function: Callable[..., Result], shared: Any, tasks: Iterator[tuple[Any, ...]]
    ) -> Iterator[Result]:
        with (
            joblib.parallel_config("dask", scatter=[shared]),
            joblib.Parallel(self.jobs, batch_size=1, return_as="generator") as parallel,
        ):
            while some := list(islice(tasks, _TASKS_PER_JOB * self.jobs)):
                yield from parallel(joblib.delayed(_run)(function, shared, task) for task in some)


def job_count(jobs: int | None) -> int:
    """As in joblib, None is one and -1 is every core that this process may use."""
    if jobs and jobs < 0:
        return max(1, _cores() + 1 + jobs)
    return jobs or 1


@contextmanager
def workers(jobs: int = -1, scheduler: str | None = None) -> Iterator[Workers]:
    with _blas().limit(limits=1), warnings.catch_warnings():
        # Solvers remark on small classes or a slow solve, in terms that our users cannot act on.
        # The filters are the whole process's, so the tasks' threads must not set them themselves.
        warnings.filterwarnings("ignore", module=r"(sklearn|scipy)\.")
        if scheduler is None:
            yield Workers(job_count(jobs))
            return
        with _connect(scheduler) as client:
            yield Workers(max(2, sum(client.nthreads().values())), on_cluster=True)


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
        raise SettingsError(
            f"No Dask scheduler answers at {scheduler}. Check the address."
        ) from None
    if not client.nthreads():
        client.close()
        raise SettingsError(
            f"The Dask scheduler at {scheduler} has no workers. Start one with `dask worker`."
        )
    return client


@cache
def _cores() -> int:
    return int(joblib.cpu_count())


@cache
def _blas() -> Any:
    return ThreadpoolController()


def _run(function: Callable[..., Result], shared: Any, task: tuple[Any, ...]) -> Result:
    # One BLAS thread: the tasks fill the cores, and sums then round the same way everywhere.
    _blas().limit(limits=1)
    return function(shared, *task)
