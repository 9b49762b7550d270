import itertools
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

import nearkin
from support import NEARKIN, mixed_table, run_cli

TABLE = mixed_table(400).drop(columns="cost")


@pytest.fixture(scope="module")
def models():
    """Six versions of one model."""
    return [nearkin.train(TABLE[: 100 + at], "grade", id="patient") for at in range(6)]


@pytest.fixture
def path(tmp_path, models):
    for model in models[:3]:
        model.save(tmp_path / "m.joblib")
    return tmp_path / "m.joblib"


def rolled_back(path):
    """Every version in turn, from the current one."""
    versions = [nearkin.load(path).version]
    while run_cli("rollback", path).code == 0:
        versions.append(nearkin.load(path).version)
    return versions


def test_three_earlier_versions_are_kept_and_the_same_one_only_once(path, models):
    for model in *models[3:], models[5]:
        model.save(path)
    listed = run_cli("rollback", path, "--list").out
    assert [each.version in listed for each in models] == [False] * 2 + [True] * 4
    for each in path.with_suffix(".versions"), *path.parent.rglob("*.joblib"):
        assert each.stat().st_mode & 0o077 == 0
    assert rolled_back(path) == [each.version for each in models[:1:-1]]


def test_a_rollback_can_itself_be_undone(path, models):
    done = run_cli("rollback", path)
    assert f"--to {models[2].version}" in done.out and "ROC-AUC" in done.out
    assert "No other version" in run_cli("rollback", path, "--to", "00000000").err
    assert nearkin.rollback(path, to=models[2].version).version == models[2].version
    assert rolled_back(path) == [each.version for each in models[2::-1]]


def test_a_damaged_model_can_be_rolled_back(path, models):
    path.write_bytes(b"half a file")
    assert nearkin.rollback(path).version == models[1].version


def test_a_mistyped_path_leaves_nothing(tmp_path):
    for command in "rollback", "update":
        assert "Cannot read" in run_cli(command, tmp_path / "absent.joblib").err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("name", "target"), [("mixed", "grade"), ("costs", "cost")])
def test_shuffled_outcomes_do_not_go_live_unless_forced(models_dir, name, target):
    table = mixed_table()
    table[target] = np.random.default_rng(0).permutation(table[target])
    table.to_csv(models_dir / "shuffled.csv", index=False)
    path = models_dir / f"{name}.joblib"
    content = path.read_bytes()
    command = "train", models_dir / "shuffled.csv", "--target", target, "--name", name
    done = run_cli(*command, "--models-dir", models_dir)
    assert done.code == 1 and "--force" in done.err and path.read_bytes() == content
    done = run_cli(*command, "--models-dir", models_dir, "--force")
    assert "Before" in done.out and path.read_bytes() != content
    assert run_cli(*command, "--models-dir", models_dir, "--seed", 1).code == 0  # Nothing to lose.


def test_changes_at_once_lose_nothing(path):
    commands = [["--forget", "P00003"]]
    for start in 200, 300:
        TABLE[start : start + 50].to_csv(path.parent / f"{start}.csv", index=False)
        commands.append(["--add", path.parent / f"{start}.csv"])
    running = [subprocess.Popen([*NEARKIN, "update", path, *each]) for each in commands]
    assert [each.wait(180) for each in running] == [0, 0, 0]
    expected = {*TABLE["patient"][np.r_[0:102, 200:250, 300:350]]} - {"P00003"}
    assert set(nearkin.load(path).fitted.dataset.ids) == expected


def killed_at(step, change):
    """Whether it was killed, just before it made, renamed or removed its nth file."""

    def work():
        steps = itertools.count()

        def die(event, _):
            if event in ("os.rename", "os.remove", "tempfile.mkstemp") and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(die)
        change()

    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return bool(process.exitcode)


@pytest.mark.parametrize("action", ["save", "rollback", "forget"])
def test_a_kill_at_any_step_leaves_the_old_state_or_the_new(path, models, tmp_path_factory, action):
    history = [each.version for each in models[2::-1]]
    for step in itertools.count():
        copy = shutil.copytree(path.parent, tmp_path_factory.mktemp("kill") / "m") / path.name
        change = {
            "save": lambda at=copy: models[3].save(at),
            "rollback": lambda at=copy: nearkin.rollback(at),
            "forget": lambda at=copy: nearkin.update(at, forget="P00003", jobs=1),
        }[action]
        was_killed = killed_at(step, change)
        if action == "forget":
            run_cli("update", copy, "--forget", "P00003")
            files = (each for each in copy.parent.rglob("*") if each.is_file())
            assert not any(b"P00003" in each.read_bytes() for each in files)
            assert len(nearkin.load(copy).fitted.dataset) == 101
        else:
            after = [models[3].version, *history] if action == "save" else history[1:]
            assert rolled_back(copy) in (history, after)
            assert list(copy.parent.rglob("*.part")) == []
        if not was_killed:
            assert step > 3
            return
