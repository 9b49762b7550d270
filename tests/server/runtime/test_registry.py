import gc
import json
import os
import signal
import subprocess
import sys
import weakref

import numpy as np
import psutil
import pytest

import nearkin
from nearkin.artifact import save
from server.traffic import log_entries, put, started_workers, traffic
from support import run_cli, serving, wait_until
from synthetic import dataset, fit

BORDERLINE = dict.fromkeys(
    (
        *("clump_thickness", "uniformity_cell_size", "uniformity_cell_shape", "marginal_adhesion"),
        *(
            "single_epithelial_cell_size",
            "bare_nuclei",
            "bland_chromatin",
            "normal_nucleoli",
            "mitoses",
        ),
    ),
    3,
)


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    """Three files for `wisconsin` that answer BORDERLINE differently, each with its answer."""
    folder, found = tmp_path_factory.mktemp("versions"), []
    for k in 1, 25, 101:
        options = "--k", k, "--distance", "euclidean", "--weights", "distance"
        assert run_cli("train", "wisconsin", *options, "--models-dir", folder).code == 0
        path = folder / "wisconsin.joblib"
        found.append((path.read_bytes(), nearkin.load(path).predict(BORDERLINE)))
    assert len({answer["probabilities"]["benign"] for _, answer in found}) == 3
    return found


def errors(server):
    return [entry["message"] for entry in log_entries(server) if entry["level"] == "error"]


def damaged(content, way):
    flipped = bytearray(content)
    flipped[content.index(b"checksum") + 20] ^= 1
    return [content[: len(content) // 2], bytes(flipped), b"", b"not a model"][way % 4]


def test_models_come_and_go_with_their_files_openapi_included(folder_with, trained):
    folder = folder_with("mixed")
    with serving(folder, reload_seconds=0.05) as server:

        def documented():
            return server.client.get("/openapi.json").json()["paths"]

        assert "/models/wisconsin/predict" not in documented()
        put(folder / "wisconsin.joblib", (trained / "wisconsin.joblib").read_bytes())
        wait_until(lambda: "/models/wisconsin/predict" in documented())
        assert server.client.post("/models/wisconsin/predict", json=BORDERLINE).status_code == 200
        assert server.client.get("/metrics").json()["model"] == "mixed"

        (folder / "mixed.joblib").write_bytes((trained / "costs.joblib").read_bytes())
        wait_until(lambda: server.client.get("/metrics").json()["task"] == "regression")
        assert "Regression" in json.dumps(documented()["/predict"])

        (folder / "mixed.joblib").unlink()
        wait_until(lambda: server.client.get("/models/mixed").status_code == 404)
        assert server.client.get("/metrics").json()["model"] == "wisconsin"
        (folder / "wisconsin.joblib").unlink()
        wait_until(lambda: server.client.get("/health").status_code == 503)
        assert server.client.get("/v2/health/ready").status_code == 503
        assert server.client.get("/v2/health/live").status_code == 200


@pytest.mark.parametrize("workers", [1, 2])
def test_fifty_swaps_and_a_sigterm_under_load_lose_nothing(tmp_path, versions, workers):
    path = tmp_path / "wisconsin.joblib"
    put(path, versions[0][0])
    with serving(tmp_path, "--workers", workers, reload_seconds=0.02, drain_seconds=1) as server:
        wait_until(lambda: len(started_workers(server)) == workers, 120)

        def swap(content):
            """Returns once every worker has logged what it made of the file."""
            expected = len(log_entries(server)) + workers
            put(path, content)
            wait_until(lambda: len(log_entries(server)) >= expected)

        with traffic(server.url, "/predict", BORDERLINE) as seen:
            for turn in range(50):
                content = versions[turn % 3][0]
                swap(damaged(content, turn) if turn % 5 == 4 else content)
                seen.wait_for(5)
            server.process.terminate()
            assert server.process.wait(60) in (0, -signal.SIGTERM)
        assert len(errors(server)) == 10 * workers
        assert all("wisconsin.joblib" in message for message in errors(server))

    assert (seen.lost, seen.statuses) == ([], {200})
    answers = [json.loads(body) for body in {body for _, body in seen.replies}]
    assert sorted(answers, key=str) == sorted((answer for _, answer in versions), key=str)


def test_a_killed_worker_is_replaced_by_one_that_serves_the_same(folder_with, trained):
    folder = folder_with("mixed")
    with serving(folder, "--workers", 2, reload_seconds=0.05) as server:
        wait_until(lambda: len(started_workers(server)) == 2, 120)
        put(folder / "wisconsin.joblib", (trained / "wisconsin.joblib").read_bytes())
        put(folder / "mixed.joblib", b"gone bad")
        wait_until(
            lambda: len(errors(server)) == 2 and server.log.count('"model": "wisconsin"') == 2
        )
        before = server.client.get("/models", headers={"Connection": "close"}).json()
        for pid in started_workers(server):
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: len(started_workers(server)) == 4, 120)
        assert server.client.get("/models").json() == before
        assert before["default"] == "mixed"


DIES_WHILE_SAVING = """
import os, signal, sys, joblib
from nearkin.cli import main

def write_half(document, file, dump=joblib.dump, **options):
    dump(document, file, **options)
    file.truncate(file.tell() // 2)
    os.kill(os.getpid(), signal.SIGKILL)

joblib.dump = write_half
main(sys.argv[1:])
"""


def test_training_killed_while_saving_leaves_the_old_model_whole(tmp_path, versions):
    (content, answer), path = versions[0], tmp_path / "wisconsin.joblib"
    put(path, content)
    options = (
        "--k",
        "3",
        "--distance",
        "euclidean",
        "--weights",
        "uniform",
        "--models-dir",
        tmp_path,
    )
    done = subprocess.run([sys.executable, "-c", DIES_WHILE_SAVING, "train", *options], timeout=180)
    (draft,) = tmp_path.glob(".*.part")
    assert (done.returncode, draft.stat().st_size > 0) == (-signal.SIGKILL, True)
    assert path.read_bytes() == content
    with serving(tmp_path) as server:
        assert server.client.post("/predict", json=BORDERLINE).json() == answer


def test_a_used_model_is_freed_without_the_garbage_collector(trained):
    """A server's collector seldom runs, so any cycle would keep a replaced model for long."""
    gc.disable()
    try:
        model = nearkin.load(trained / "mixed.joblib")
        records = [{"age": 50, "marker": None, "smoker": "no", "site": "moon"}, {"age": "x"}]
        model.predict(records)
        model.neighbors(records)
        parts = [model, model.fitted.dataset.values, *vars(model).values()]
        references = [weakref.ref(part) for part in parts if hasattr(part, "__weakref__")]
        references.append(weakref.ref(parts[1]))
        del model, parts
        assert [each() for each in references if each() is not None] == []
    finally:
        gc.enable()


def test_memory_is_flat_over_fifty_reloads(tmp_path):
    values = np.random.default_rng(0).normal(size=(10_000, 60))
    model = fit(dataset(values, values[:, 0], labels=None), ks=(3,), distances=("euclidean",))
    path = tmp_path / "large.joblib"
    save(model.fitted, path)
    content = path.read_bytes()
    record = model.schema.format(values[0]) | {"x1": None}
    sizes = []
    with serving(tmp_path, reload_seconds=0.02) as server:
        for turn in range(1, 51):
            put(path, content)
            wait_until(lambda turn=turn: server.log.count("Serving a model") >= turn)
            for route in "predict", "neighbors":
                server.client.post(f"/{route}", json=record).raise_for_status()
            assert server.client.post("/predict", json=record | {"x0": 1e9}).status_code == 422
            server.client.get("/models/large/map").raise_for_status()
            sizes.append(psutil.Process(server.process.pid).memory_info().rss)
    # One model in memory is about three times its file.
    assert np.median(sizes[-10:]) - np.median(sizes[10:20]) < 6 * len(content)
