"""Running the real command and the real server, and tables to give them."""

import hashlib
import inspect
import io
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

from nearkin.cli import main

ROOT = Path(__file__).parents[1]
CLIENTS_PYTHON = Path(os.environ.get("CLIENTS_PYTHON", ROOT / ".venv/clients/bin/python"))
NEARKIN = [sys.executable, "-m", "nearkin"]


@dataclass
class Outcome:
    code: int
    out: str
    err: str


def run_cli(*arguments):
    """The command's own entry point, in this process, which saves a second of imports a call."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as exit:
            code = exit.code
    if isinstance(code, str):
        return Outcome(1, out.buffer.getvalue().decode(), err.getvalue() + code)
    return Outcome(code, out.buffer.getvalue().decode(), err.getvalue())


@dataclass
class Server:
    process: subprocess.Popen
    log_file: Path
    url: str = ""
    client: httpx.Client = None

    @property
    def log(self):
        return self.log_file.read_text()

    def example(self, model, at=0):
        return list(self.client.get(f"/models/{model}").json()["examples"].values())[at]


@contextmanager
def serving(models_dir, *options, command=NEARKIN, **settings):
    """`nearkin serve` on a free port. Keywords become NEARKIN_* variables; a key is sent too."""
    environment = os.environ | {
        f"NEARKIN_{k.upper()}": str(v) for k, v in ({"drain_seconds": 0} | settings).items()
    }
    arguments = [*command, "serve", "--models-dir", models_dir, "--port", "0", *options]
    headers = {"X-API-Key": settings["api_key"]} if "api_key" in settings else {}
    with tempfile.NamedTemporaryFile("w", suffix=".log") as log:
        process = subprocess.Popen(
            list(map(str, arguments)), env=environment, stdout=log, stderr=log
        )
        server = Server(process, Path(log.name))
        try:
            wait_until(lambda: '"url"' in server.log or process.poll() is not None, 180)
            assert process.poll() is None, server.log
            server.url = json.loads(
                next(line for line in server.log.splitlines() if '"url"' in line)
            )["url"]
            with httpx.Client(
                base_url=server.url, headers=headers, timeout=60, trust_env=False
            ) as server.client:
                server.client.get("/health").raise_for_status()
                yield server
        finally:
            process.terminate()
            process.wait(60)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def source_digest(*functions):
    """Changes whenever a library changes any of these."""
    sources = "".join(map(inspect.getsource, functions))
    return hashlib.sha256(sources.encode()).hexdigest()[:12]


def mixed_table(rows=300, seed=0):
    """Made-up records with numbers, categories, gaps, a three-class `grade` and a `cost`."""
    random = np.random.default_rng(seed)
    age, marker = random.integers(20, 90, rows), random.lognormal(2, 0.5, rows).round(2)
    smoker, site = (
        random.choice(["no", "yes"], rows),
        random.choice(["east", "north", "south", "west"], rows),
    )
    risk = (
        (age - 55) / 20 + 2 * (np.log(marker) - 2) + (smoker == "yes") + random.normal(0, 0.3, rows)
    )
    table = pd.DataFrame(
        {
            "patient": [f"P{number:05}" for number in range(rows)],
            "age": age,
            "marker": np.where(random.random(rows) < 0.05, np.nan, marker),
            "smoker": smoker,
            "site": np.where(random.random(rows) < 0.05, None, site),
            "grade": np.array(["low", "middle", "high"])[np.digitize(risk, [-0.2, 1.2])],
        }
    )
    return table.assign(cost=(5000 + 1000 * risk).round(2))


def accounted_for(found):
    """The probabilities, or the value, that a reply of /neighbors adds up to."""
    listed = found["neighbors"]
    if "prior" not in found:
        return sum(each["weight"] * each["adjusted"] for each in listed)
    share = found["prior"]["share"]
    totals = {label: share * each for label, each in found["prior"]["probabilities"].items()}
    for each in listed:
        totals[each["label"]] += (1 - share) * each["weight"]
    return totals
