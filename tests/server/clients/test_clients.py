"""Real clients, each with its default settings."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import CLIENTS_PYTHON, mixed_table, run_cli, serving, wait_until

HERE = Path(__file__).parent


def output(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("client", [("java", HERE / "Post.java"), ("node", HERE / "post.mjs")])
def test_a_default_client_gets_the_answer_however_it_sends(server, benign, client):
    printed = output(*client, f"{server.url}/predict", json.dumps(benign))
    assert printed.splitlines() == [server.client.post("/predict", json=benign).text] * 3


@pytest.mark.parametrize("options", [[], ["-H", "Transfer-Encoding: chunked"], ["--compressed"]])
def test_curl_asking_for_http2_gets_the_answer_twice_on_one_connection(server, benign, options):
    url = f"{server.url}/predict"
    curl = "curl", "-s", "--http2", "--noproxy", "*", "-w", " %{num_connects}\n"
    printed = output(*curl, *options, "-d", json.dumps(benign), url, url)
    answer = server.client.post("/predict", json=benign).text
    assert printed.splitlines() == [f"{answer} 1", f"{answer} 0"]


def test_a_generated_client_works_and_keeps_its_names_after_a_retrain(folder_with, tmp_path):
    def generated_files(name):
        (tmp_path / "openapi.json").write_bytes(server.client.get("/openapi.json").content)
        (tmp_path / "config.yml").write_text("post_hooks: []")
        options = "--path=openapi.json", "--config=config.yml", "--meta=none"
        generator = CLIENTS_PYTHON, "-m", "openapi_python_client", "generate"
        printed = output(*generator, *options, f"--output-path={name}", cwd=tmp_path)
        # It has no way to send a table, and must find nothing else amiss.
        assert printed.count("WARNING") == printed.count("Unsupported content type")
        assert "Unable" not in printed
        return {path.relative_to(tmp_path / name) for path in (tmp_path / name).rglob("*.py")}

    folder = folder_with("mixed")
    with serving(folder, reload_seconds=0.1) as server:
        before = generated_files("made")
        version = server.client.get("/metrics").json()["version"]
        mixed_table(seed=1).drop(columns="cost").to_csv(tmp_path / "mixed.csv", index=False)
        training = "--target", "grade", "--id", "patient", "--models-dir", folder
        assert run_cli("train", tmp_path / "mixed.csv", *training).code == 0
        wait_until(lambda: server.client.get("/metrics").json()["version"] != version)
        assert generated_files("again") == before

        record = server.example("mixed")
        arguments = HERE / "generated.py", server.url, json.dumps(record)
        printed = output(CLIENTS_PYTHON, *arguments, env=os.environ | {"PYTHONPATH": tmp_path})
        assert json.loads(printed) == [
            server.client.post("/predict", json=record).json(),
            server.client.post("/predict/batch", json=[record]).json(),
            server.client.get("/metrics").json(),
            server.client.get("/models").json(),
        ]
