"""How one server holds up under a 1 GB cap: huge uploads, the largest batches, a million requests.

Linux only. It needs the test extra, and exits with 1 if a target is missed.
"""

import argparse
import http.client
import json
import re
import socket
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from nearkin.server.settings import Settings
from support import NEARKIN, serving

MEGABYTE = 2**20
GIGABYTE = 2**30
LIMITS = Settings()
BATCH, INFER = "/models/wdbc/predict/batch", "/v2/models/wdbc/infer"
CSV = {"Content-Type": "text/csv", "Accept": "text/csv"}
PIPELINED = 500
FLAT_MEGABYTES = 5


def connect(server):
    return closing(http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=300))


def status_of(connection, *request):
    connection.request(*request)
    reply = connection.getresponse()
    while reply.read(MEGABYTE):
        pass
    return reply.status


def megabytes(server, field="VmRSS"):
    return (
        int(
            re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[
                1
            ]
        )
        / 1024
    )


def uploads(server, _):
    met = True
    for name, headers in ("declared", {"Content-Length": GIGABYTE}), ("chunked", {}):
        before, body = (
            megabytes(server, "VmHWM"),
            (b" " * MEGABYTE for _ in range(GIGABYTE // MEGABYTE)),
        )
        with connect(server) as connection:
            status = status_of(connection, "POST", BATCH, body, headers)
        print(
            f"1 GB upload, {name}: {status}; "
            f"peak memory {before:.0f} MB, then {megabytes(server, 'VmHWM'):.0f} MB"
        )
        met &= status == 413
    return met


def largest_batches(record):
    """By name: a path, headers, and a body with as many rows as the limits allow."""

    def filled(row, start="[", between=",", end="]", most=LIMITS.max_batch_rows):
        rows = min(most, (LIMITS.max_body_bytes - len(start + end)) // len(row + between))
        return (start + between.join([row] * rows) + end).encode()

    def objects(row):
        return BATCH, {}, filled(json.dumps(row, separators=(",", ":")))

    def table(cells):
        return BATCH, CSV, filled(",".join(map(str, cells)), ",".join(record) + "\n", "\n", "\n")

    def tensor(cells, datatype):
        shape = [LIMITS.max_batch_rows, len(record)]
        start = json.dumps(
            {"inputs": [{"name": "x", "datatype": datatype, "shape": shape, "data": []}]}
        )[:-4]
        return INFER, {}, filled(json.dumps(cells, separators=(",", ":")), start, end="]}]}")

    values = list(record.values())
    return {
        "JSON": objects(record),
        "CSV": table(values),
        "tensor": tensor(values, "FP64"),
        "tensor of text": tensor(list(map(str, values)), "BYTES"),
        "JSON, text for numbers": objects(dict.fromkeys(record, "x")),
        "JSON, wrong keys": objects({name[1:]: 1 for name in record}),
        "JSON, implausible": objects(dict.fromkeys(record, -1e9)),
        "CSV, text for numbers": table(["x"] * len(record)),
        "CSV, implausible": table([-999] * len(record)),
        "CSV, nearly empty": table([values[0]] + [""] * (len(record) - 1)),
        "tensor, implausible": tensor([-999] * len(record), "FP64"),
        "millions of numbers": (BATCH, {}, filled("1.5", most=GIGABYTE)),
        "millions of strings": (BATCH, {}, filled('"ab"', most=GIGABYTE)),
        "a million keys": (
            BATCH,
            {},
            ("[{" + ",".join(f'"k{at}":1.5' for at in range(10**6)) + "}]").encode(),
        ),
    }


def health_times(server, until):
    """Milliseconds from when each probe was due, so that a stall counts against all it delays."""
    times, due = [], time.perf_counter()
    with connect(server) as connection:
        while not until():
            time.sleep(max(0, due - time.perf_counter()))
            assert status_of(connection, "GET", "/health") == 200
            times.append(1000 * (time.perf_counter() - due))
            due += 0.05
    return times


def health(server, options):
    def keep_posting(path, headers, body):
        statuses = Counter()
        with connect(server) as connection:
            while time.monotonic() < end:
                statuses[status_of(connection, "POST", path, body, headers)] += 1
        return statuses

    end = time.monotonic() + options.seconds
    idle = np.percentile(health_times(server, lambda: time.monotonic() > end), 99)
    print(
        f"\n/health when idle: p99 {idle:.1f} ms. "
        f"While {options.clients} clients post the largest batches:"
    )
    print(f"{'batch':24}{'p50 ms':>8}{'p99 ms':>8}{'peak MB':>9}  replies")
    met = True
    for name, request in largest_batches(server.example("wdbc")).items():
        if not re.search(options.batches, name):
            continue
        Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # Resets the peak.
        end = time.monotonic() + options.seconds
        with ThreadPoolExecutor(options.clients) as pool:
            posting = [pool.submit(keep_posting, *request) for _ in range(options.clients)]
            times = health_times(
                server, lambda posting=posting: all(each.done() for each in posting)
            )
        statuses = sum((each.result() for each in posting), Counter())
        median, tail = np.percentile(times, [50, 99])
        print(
            f"{name:24}{median:8.1f}{tail:8.1f}{megabytes(server, 'VmHWM'):9.0f}  {dict(statuses)}",
            flush=True,
        )
        met &= tail < max(100, 10 * idle) and 500 not in statuses
    return met


def varied_requests(record, first):
    """Mostly predictions, with refusals whose keys, options and paths never repeat."""
    for number in range(first, first + PIPELINED):
        value = 1 + number % 900_001 / 100_000
        path, changes = {
            0: ("/neighbors", {}),
            1: ("/predict", {f"key{number}": 1}),
            2: (f"/models/model{number}/predict", {}),
            3: (f"/predict?coverage={value / 11}", {"bare_nuclei": None}),
        }.get(number % 20, ("/predict", {}))
        body = json.dumps(record | {"mitoses": value} | changes)
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
        yield f"{head}\r\n\r\n{body}"


def memory(server, options):
    record, statuses, sizes = server.example("wisconsin"), Counter(), []
    print(f"\nMemory over {options.requests:,} requests:")
    address = "127.0.0.1", urlsplit(server.url).port
    with socket.create_connection(address, 60) as connection, connection.makefile("rb") as replies:
        for first in range(0, options.requests, PIPELINED):
            connection.sendall("".join(varied_requests(record, first)).encode())
            for _ in range(PIPELINED):
                head = b"".join(takewhile(bytes.strip, replies))
                replies.read(int(re.search(rb"content-length: (\d+)", head)[1]))
                statuses[int(head.split()[1])] += 1
            sizes.append(megabytes(server))
    tenths = [part[-1] for part in np.array_split(sizes, 10)]
    print("MB after each tenth:", *(f"{size:.1f}" for size in tenths), dict(statuses))
    return tenths[-1] - tenths[0] < FLAT_MEGABYTES and 500 not in statuses


def main():
    parts = {part.__name__: part for part in (uploads, health, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--batches", default="", help="a pattern for the kinds of batch to send")
    parser.add_argument("--seconds", type=float, default=5, help="for each kind of batch")
    parser.add_argument("--clients", type=int, default=4)
    parser.add_argument("--requests", type=int, default=1_000_000)
    options = parser.parse_args()
    missed = []
    with tempfile.TemporaryDirectory() as folder:
        with serving(folder):
            pass  # Trains the bundled models, so that the servers below hold only what they need.
        for name in [options.only] if options.only else parts:
            with serving(folder, command=["prlimit", f"--data={GIGABYTE}", *NEARKIN]) as server:
                if not parts[name](server, options):
                    missed.append(name)
    sys.exit(f"\nMissed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
