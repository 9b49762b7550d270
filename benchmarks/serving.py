"""HTTP throughput, start-up and memory beside MLServer and FastAPI with ONNX Runtime."""

import json
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx
import joblib
import numpy as np
import pandas as pd
import psutil
from skl2onnx import to_onnx
from sklearn.datasets import load_breast_cancer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from made_up import NEARKIN

HERE = Path(__file__).parent

ROUNDS, SECONDS = 5, 2
JSON, INFER = "application/json", "/v2/models/wdbc/infer"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def prepare(folder, data, names):
    subprocess.run([*NEARKIN, "train", "wdbc"], cwd=folder, check=True, capture_output=True)
    # The peers get scikit-learn's default k of 5, which is less work than nearkin's model does.
    peer = make_pipeline(StandardScaler(), KNeighborsClassifier()).fit(data.data, data.target)
    options = {KNeighborsClassifier: {"optim": "cdist", "zipmap": False}}
    (folder / "model.onnx").write_bytes(
        to_onnx(peer, np.float32(data.data[:1]), options=options).SerializeToString()
    )
    (folder / "features.json").write_text(json.dumps(names))
    joblib.dump(peer, folder / "model.joblib")
    model = {
        "name": "wdbc",
        "implementation": "mlserver_sklearn.SKLearnModel",
        "parameters": {"uri": "model.joblib"},
    }
    (folder / "model-settings.json").write_text(json.dumps(model))


def command(server, folder, port):
    if server == "nearkin":
        return [*NEARKIN, "serve", "--port", str(port)]
    if server == "without drift":
        return [sys.executable, HERE / "peers" / "without_drift.py", "serve", "--port", str(port)]
    if server in ("ONNX", "bare"):
        flags = [
            "--app-dir",
            HERE / "peers",
            "--port",
            str(port),
            "--no-access-log",
            "--no-proxy-headers",
        ]
        app = f"{server.lower()}_app:app"
        return [sys.executable, "-m", "uvicorn", app, *flags, "--no-server-header"]
    ports = {"host": "127.0.0.1", "http_port": port, "grpc_port": free_port()}
    lean = {"parallel_workers": 0, "metrics_endpoint": None, "gzip_enabled": False, "debug": False}
    (folder / "settings.json").write_text(json.dumps(ports | lean))
    return ["env", "-u", "PYTHONPATH", HERE / ".peers/mlserver/bin/mlserver", "start", folder]


@contextmanager
def started(server, folder, path, body):
    """Yields the URL, the process, and the seconds from launch to the first answer."""
    port = free_port()
    with httpx.Client(
        base_url=f"http://127.0.0.1:{port}", headers={"content-type": JSON}, trust_env=False
    ) as client:
        arguments, launched = command(server, folder, port), time.perf_counter()
        with psutil.Popen(
            arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            try:
                while not answers(client, path, body):
                    assert process.poll() is None and time.perf_counter() < launched + 120, (
                        f"{server} did not start"
                    )
                    time.sleep(0.02)
                yield str(client.base_url), process, time.perf_counter() - launched
            finally:
                process.terminate()


def answers(client, path, body):
    try:
        return client.post(path, content=body).is_success
    except httpx.TransportError:
        return False


class Load(NamedTuple):
    per_second: float
    median: float  # Milliseconds.
    worst_hundredth: float


def load(folder, url, body, kind=JSON, connections=16, seconds=SECONDS):
    (folder / "body").write_text(body)
    (folder / "post.lua").write_text(
        f'wrk.method = "POST"\nwrk.headers["Content-Type"] = "{kind}"\n'
        'wrk.body = io.open("body"):read("*a")\n'
        'function done(_, times) print("us", times:percentile(50), times:percentile(99)) end'
    )
    wrk = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", "-spost.lua", url]
    report = subprocess.run(wrk, cwd=folder, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    time.sleep(0.5)  # Let the last requests finish before the next server's turn.
    rate = float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1])
    return Load(rate, *(float(each) / 1000 for each in report.split()[-2:]))


def tensor(rows):
    return json.dumps(
        {
            "inputs": [
                {
                    "name": "x",
                    "shape": rows.shape,
                    "datatype": "FP64",
                    "data": rows.ravel().tolist(),
                }
            ]
        }
    )


def main(folder):
    data = load_breast_cancer()
    names = [name.replace(" ", "_") for name in data.feature_names]
    prepare(folder, data, names)
    # New records, with as many digits as the real ones.
    random = np.random.default_rng(0)
    nudged = data.data[random.integers(len(data.data), size=1000)] * random.normal(
        1, 0.01, (1000, 30)
    )
    table = pd.DataFrame(nudged, columns=names).map(lambda value: float(f"{value:.4g}"))
    record, one, many = (
        json.dumps(table.iloc[0].to_dict()),
        tensor(table.values[:1]),
        tensor(table.values),
    )
    first = {
        "nearkin": ("/predict", record),
        "MLServer": (INFER, one),
        "ONNX": ("/predict", record),
    }
    loads = {
        "predict": ("nearkin", "/predict", record),
        "MLServer one": ("MLServer", INFER, one),
        "ONNX one": ("ONNX", "/predict", record),
        "without drift": ("without drift", "/predict", record),
        "predict, alone": ("nearkin", "/predict", record, JSON, 1),
        "MLServer, alone": ("MLServer", INFER, one, JSON, 1),
        "ONNX, alone": ("ONNX", "/predict", record, JSON, 1),
        "bare, alone": ("bare", "/predict", record, JSON, 1),
        "bare": ("bare", "/predict", record),
        "neighbors": ("nearkin", "/neighbors", record),
        "infer without drift": ("without drift", INFER, many),
        "infer": ("nearkin", INFER, many),
        "MLServer batch": ("MLServer", INFER, many),
        "JSON": ("nearkin", "/predict/batch", json.dumps(table.to_dict("records"))),
        "CSV": ("nearkin", "/predict/batch", table.to_csv(index=False), "text/csv"),
    }

    seconds, megabytes = {server: [] for server in first}, {}
    for server in [*first] * ROUNDS:
        with started(server, folder, *first[server]) as (_, process, took):
            seconds[server].append(took)
            megabytes[server] = process.memory_info().rss / 1e6
    first |= dict.fromkeys(["without drift", "bare"], first["nearkin"])
    rounds = {name: [] for name in loads}
    with ExitStack() as stack:
        urls = {
            server: stack.enter_context(started(server, folder, *first[server]))[0]
            for server in first
        }
        # There and back, since a load runs slower after some than after others.
        for name, (server, path, *body) in [*loads.items(), *reversed(loads.items())] * 3:
            rounds[name].append(load(folder, urls[server].rstrip("/") + path, *body))
    measured = {name: Load(*np.median(each, axis=0)) for name, each in rounds.items()}

    print(
        "| One record | Connections | A second | Median | 99th percentile |\n|---|---|---|---|---|"
    )
    for server, connections, name in [
        ("nearkin", 16, "predict"),
        ("FastAPI + ONNX Runtime", 16, "ONNX one"),
        ("MLServer", 16, "MLServer one"),
        ("An empty reply from uvicorn", 16, "bare"),
        ("nearkin", 1, "predict, alone"),
        ("FastAPI + ONNX Runtime", 1, "ONNX, alone"),
        ("MLServer", 1, "MLServer, alone"),
        ("An empty reply from uvicorn", 1, "bare, alone"),
    ]:
        figures = "{:,.0f} | {:.2f} ms | {:.2f} ms".format(*measured[name])
        print(f"| {server} | {connections} | {figures} |")

    print("\n| Work | nearkin | Beside | Ratio |\n|---|---|---|---|")
    for work, ours, peer, theirs in [
        ("One record to /predict", "predict", "MLServer", "MLServer one"),
        ("One record to /predict", "predict", "FastAPI + ONNX Runtime", "ONNX one"),
        ("The same, one connection", "predict, alone", "FastAPI + ONNX Runtime", "ONNX, alone"),
        ("One record to /predict", "predict", "without drift counts", "without drift"),
        ("1,000 records, Open Inference", "infer", "without drift counts", "infer without drift"),
        ("One record to /neighbors", "neighbors", "/predict", "predict"),
        ("1,000 records, Open Inference", "infer", "MLServer", "MLServer batch"),
        ("1,000 named records, JSON", "JSON", "MLServer, positional", "MLServer batch"),
        ("1,000 named records, CSV", "CSV", "MLServer, positional", "MLServer batch"),
    ]:
        ours, theirs = measured[ours].per_second, measured[theirs].per_second
        print(f"| {work} | {ours:,.0f}/s | {peer} {theirs:,.0f}/s | {ours / theirs:.2f}x |")
    ours, theirs = statistics.median(seconds["nearkin"]), statistics.median(seconds["MLServer"])
    print(
        f"| Start to first answer | {ours:.2f} s | MLServer {theirs:.2f} s "
        f"| {ours / theirs:.2f} of the time |"
    )
    ours, theirs = megabytes["nearkin"], megabytes["MLServer"]
    print(
        f"| Resident memory | {ours:.0f} MB | MLServer {theirs:.0f} MB "
        f"| {ours / theirs:.2f} of the memory |"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
