import json
import re
import signal
import subprocess
from urllib.parse import urlsplit

import psutil
import pytest

from nearkin.server.settings import Settings
from server.traffic import begin_upload, connect, counted, read_reply, started_workers
from support import NEARKIN, ROOT, run_cli, serving, wait_until


def failure_to_start(folder, *options):
    done = subprocess.run(
        [*NEARKIN, "serve", "--models-dir", folder, "--port", "0", *options],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    return done.stderr


def is_listening(server):
    try:
        connect(server.url).close()
    except ConnectionError:
        return False
    return True


def test_an_empty_folder_gets_the_bundled_models_first(tmp_path):
    with serving(tmp_path / "new") as server:
        assert "the bundled ones are trained first" in server.log.splitlines()[0]
        assert [model["name"] for model in server.client.get("/models").json()["models"]] == [
            "wdbc",
            "wisconsin",
        ]
        assert (
            server.client.post("/predict", json=server.example("wisconsin")).json()["prediction"]
            == "benign"
        )


def test_it_starts_with_nowhere_to_cache_kernels(folder_with, tmp_path, monkeypatch):
    # Root writes through any permissions, but nobody can make a folder inside a file.
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file" / "cache"))
    monkeypatch.setenv("NUMBA_CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    monkeypatch.setenv("NUMBA_DEBUG_CACHE", "1")
    monkeypatch.setenv("NUMBA_OPT", "0")  # Compiles sooner.
    with serving(folder_with("wisconsin")) as server:
        assert (
            server.client.post("/predict", json=server.example("wisconsin")).json()["prediction"]
            == "benign"
        )
        assert "[cache]" not in server.log


def test_a_flipped_bit_stops_the_start_before_any_worker_runs(folder_with):
    path = folder_with("wisconsin") / "wisconsin.joblib"
    content = bytearray(path.read_bytes())
    content[content.index(b"\0\0\0\0\0\0\x24\x40") + 6] ^= 1  # A stored 10.0.
    path.write_bytes(content)
    assert "wisconsin.joblib was altered or damaged" in failure_to_start(
        path.parent, "--workers", "2"
    )


def test_a_wrong_default_or_a_port_in_use_is_one_line(server, trained):
    assert "Did you mean 'mixed'?" in failure_to_start(trained, "--default", "mixd")
    assert "Address already in use" in failure_to_start(
        trained, "--port", str(urlsplit(server.url).port)
    )


def test_a_bad_setting_is_named(monkeypatch):
    monkeypatch.setenv("NEARKIN_PORT", "tcp://nearkin:80")
    outcome = run_cli("serve")
    assert (outcome.code, "NEARKIN_PORT" in outcome.err) == (1, True)


def test_every_setting_is_documented():
    documented = re.findall(
        r"^\| `NEARKIN_(\w+)`", (ROOT / "docs" / "deployment.md").read_text(), re.MULTILINE
    )
    assert documented == [name.upper() for name in Settings.model_fields]


def test_the_default_model_can_be_chosen(trained):
    with serving(trained, "--default", "costs") as server:
        assert server.client.get("/metrics").json()["model"] == "costs"


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_finishes_a_begun_request_and_gives_up_on_a_stalled_one(trained, benign, workers):
    body = json.dumps([benign]).encode()
    with (
        serving(trained, "--workers", workers, shutdown_seconds=3, upload_seconds=600) as server,
        begin_upload(server.url, "/predict/batch", len(body)) as begun,
        begin_upload(server.url, "/predict/batch", 1000),
    ):
        wait_until(lambda: len(started_workers(server)) == workers, 120)
        server.process.terminate()
        wait_until(lambda: not is_listening(server))
        begun.sendall(body)
        assert read_reply(begun)[1]["results"][0]["prediction"] == "benign"
        assert server.process.wait(60) in (0, -signal.SIGTERM)
        assert "Traceback" not in server.log


def test_counters_add_up_across_workers_and_start_from_nothing(
    trained, benign, tmp_path, monkeypatch
):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with serving(trained, "--workers", 2) as server:
        wait_until(lambda: len(started_workers(server)) == 2, 120)
        assert counted(server, "nearkin_predictions_total") == 0
        server.client.headers["Connection"] = "close"
        malignant = server.example("wisconsin", 1)
        for resting in map(psutil.Process, started_workers(server)):
            resting.suspend()  # So that the other one must answer.
            try:
                server.client.post("/predict", json=benign | {"bare_nuclei": None})
                server.client.post("/predict", json=benign | {"mitoses": 11})
                server.client.post(
                    "/predict/batch", json=[benign, malignant, benign | {"made_up": 1}]
                )
                server.client.get("/health")
            finally:
                resting.resume()
        for name, labels, expected in [
            ("requests_total", {"route": "/predict", "status": "200"}, 2),
            ("requests_total", {"route": "/predict", "status": "422"}, 2),
            ("request_seconds_count", {"route": "/predict"}, 4),
            ("predictions_total", {"model": "wisconsin", "label": "benign"}, 4),
            ("predictions_total", {"label": "malignant"}, 2),
            ("warnings_total", {"feature": "bare_nuclei", "code": "imputed"}, 2),
            ("refusals_total", {"feature": "mitoses", "code": "out_of_range"}, 2),
            ("refusals_total", {"feature": "", "code": "extra_forbidden"}, 2),
        ]:
            assert counted(server, f"nearkin_{name}", **labels) == expected, (name, labels)
        assert len(list(tmp_path.glob("nearkin-*"))) == 1
    assert list(tmp_path.glob("nearkin-*")) == []


def test_workers_end_when_their_parent_is_killed(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with serving(trained, "--workers", 2) as server:
        server.process.kill()
        wait_until(lambda: not is_listening(server), 120)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGHUP], ids=lambda how: how.name)
def test_other_signals_stop_every_worker_and_leave_no_copy(trained, tmp_path, monkeypatch, how):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with serving(trained, "--workers", 2) as server:
        wait_until(lambda: len(started_workers(server)) == 2, 120)
        server.process.send_signal(how)
        assert server.process.wait(60) == 0
        assert not any(map(psutil.pid_exists, started_workers(server)))
    assert list(tmp_path.glob("nearkin-*")) == []
