import re
import subprocess
import sys

import pytest

from support import ROOT, serving


@pytest.mark.parametrize(
    ("model", "settings"), [("wisconsin", {}), ("mixed", {"api_key": "k"}), ("costs", {})]
)
def test_schemathesis_finds_nothing(folder_with, tmp_path, monkeypatch, model, settings):
    monkeypatch.setenv(
        "SCHEMATHESIS_HOOKS", str(ROOT / "tests" / "server" / "api" / "exemptions.py")
    )
    with serving(folder_with(model), **settings) as server:
        command = [
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            f"{server.url}/openapi.json",
            "--no-color",
        ]
        options = ["--checks=all", "--seed=1", "--max-examples=10", "--generation-database=none"]
        # Both, or schemathesis makes up the other and blames the server for accepting the request.
        key = ["--header=X-API-Key: k", "--header=Authorization: Bearer k"] if settings else []
        done = subprocess.run(
            [*command, *options, *key], cwd=tmp_path, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stdout + done.stderr
        operations = len(server.client.get("/openapi.json").json()["paths"])
        assert re.search(rf"Tested: {operations}\b", done.stdout), done.stdout
        assert '"level": "error"' not in server.log
