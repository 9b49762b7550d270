import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from itertools import count, islice

import pytest

from nearkin import parallel
from support import NEARKIN, mixed_table, run_cli, wait_until

DASK = [sys.executable, "-m", "dask"]


def test_results_keep_their_order_and_an_endless_stream_is_read_as_needed():
    with parallel.workers(3) as pool:
        results = pool.map(pow, 2, ((power,) for power in count()))
        assert list(islice(results, 40)) == [2**power for power in range(40)]
        results.close()


@pytest.mark.parametrize(("jobs", "expected"), [(None, 1), (3, 3), (-1, 8), (-2, 7), (-20, 1)])
def test_job_counts_follow_joblib(monkeypatch, jobs, expected):
    monkeypatch.setattr(parallel, "_cores", lambda: 8)
    assert parallel.job_count(jobs) == expected


def test_all_cores_means_those_that_the_process_may_use(monkeypatch):
    monkeypatch.setenv(
        "LOKY_MAX_CPU_COUNT", "1"
    )  # joblib takes the least of this, the affinity and the quota.
    code = "from nearkin.parallel import job_count; print(job_count(-1))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"


@contextmanager
def dask_cluster(folder, workers):
    """Yields the address of a scheduler on loopback."""
    found = folder / "scheduler.json"
    local = [
        "--host=127.0.0.1",
        "--no-dashboard",
        "--dashboard-address=127.0.0.1:0",
        f"--scheduler-file={found}",
    ]
    worker = ["worker", "--nthreads=1", "--no-nanny", f"--local-directory={folder}"]
    with ExitStack() as stack:
        log = stack.enter_context((folder / "dask.log").open("w"))
        for arguments in [["scheduler", "--port=0"], *[worker] * workers]:
            process = stack.enter_context(
                subprocess.Popen([*DASK, *arguments, *local], stdout=log, stderr=log)
            )
            stack.callback(process.kill)
        wait_until(lambda: (folder / "dask.log").read_text().count("Registered to") == workers, 120)
        wait_until(lambda: found.exists() and found.read_text().rstrip().endswith("}"), 120)
        yield json.loads(found.read_text())["address"]


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("dask"), 2) as address:
        yield address


def run_apart(*arguments):
    """In a process of its own, since a Dask client leaves threads and settings behind."""
    return subprocess.run(
        [*NEARKIN, *map(str, arguments)], capture_output=True, text=True, timeout=240
    )


def tasks_done(scheduler):
    code = (
        "import sys, distributed\n"
        "with distributed.Client(sys.argv[1]) as client:\n"
        "    print(*client.run(lambda dask_worker: dask_worker.state.executed_count).values())"
    )
    return list(map(int, subprocess.check_output([sys.executable, "-c", code, scheduler]).split()))


@pytest.mark.parametrize(("target", "other"), [("grade", "cost"), ("cost", "grade")])
def test_a_cluster_trains_the_same_model_as_one_process(scheduler, tmp_path, target, other):
    mixed_table().to_csv(tmp_path / "table.csv", index=False)
    command = (
        "train",
        tmp_path / "table.csv",
        "--target",
        target,
        "--ignore",
        other,
        "--id",
        "patient",
        "--json",
    )
    before = tasks_done(scheduler)
    remote = run_apart(*command, "--models-dir", tmp_path, "--scheduler", scheduler)
    assert remote.returncode == 0, remote.stderr
    assert json.loads(remote.stdout) == json.loads(
        run_cli(*command, "--models-dir", tmp_path, "--jobs", 1).out
    )
    assert [now > then for now, then in zip(tasks_done(scheduler), before, strict=True)] == [
        True,
        True,
    ]
    assert "Warning" not in remote.stderr


def test_a_cluster_predicts_the_same_as_one_process(scheduler, trained, tmp_path):
    table = mixed_table(200_000, seed=1)  # More chunks than are sent at a time.
    table.loc[150_000, "age"] = -5000
    table.to_csv(tmp_path / "new.csv", index=False)
    command = "predict", trained / "mixed.joblib", tmp_path / "new.csv"
    remote, local = run_apart(*command, "--scheduler", scheduler), run_cli(*command, "--jobs", 1)
    assert remote.returncode == 0, remote.stderr
    assert (remote.stdout.count("\n"), remote.stdout == local.out) == (200_001, True)
    assert "record 150,001" in remote.stderr
    assert "Warning" not in remote.stderr


def test_a_scheduler_without_workers_or_a_bad_address_is_one_line(tmp_path):
    with dask_cluster(tmp_path, 0) as address:
        for given, says in (
            (address, "has no workers"),
            ("nonsense://127.0.0.1", "No Dask scheduler answers"),
        ):
            done = run_apart("train", "--models-dir", tmp_path, "--scheduler", given)
            assert (done.returncode, len(done.stderr.splitlines()), says in done.stderr) == (
                1,
                1,
                True,
            ), done.stderr


def test_without_dask_the_message_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = run_cli("train", "--models-dir", tmp_path, "--scheduler", "tcp://127.0.0.1:1")
    assert (outcome.code, "pip install" in outcome.err) == (1, True)
