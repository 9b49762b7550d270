"""Every command and the page, for each kind of model, at a usual size and at ten times that."""

import json
import statistics
import tempfile
import timeit
from pathlib import Path

import httpx

import nearkin
from made_up import NEARKIN, mixed_table, numeric_table, timed
from nearkin.model.card import examples
from serving import load, started

KINDS = {
    "numeric, Euclidean": (numeric_table, ["--distance", "euclidean"]),
    "numeric, learned": (numeric_table, ["--distance", "learned"]),
    "100 features": (lambda rows: numeric_table(rows, 100), []),
    "mixed types": (lambda rows: mixed_table(rows, regression=False), []),
    "regression": (lambda rows: mixed_table(rows, regression=True), []),
}
PAGE = ["/", "/models", "/models/table", "/models/table/report"]


def measure(folder, table, options):
    table.to_csv(folder / "table.csv", index=False)
    commands = [
        ["train", "table.csv", "--target", "outcome", *options],
        ["evaluate", "table", "table.csv"],
        ["report", "table", "-o", "report.html"],
    ]
    cells = [f"{timed(folder, *NEARKIN, *command)[0]:.1f} s" for command in commands]
    model = nearkin.load(folder / "models" / "table.joblib")
    record = next(iter(examples(model).values()))
    model.predict(record)
    seconds = statistics.median(timeit.repeat(lambda: model.predict(table[:2000]), number=1))
    cells.append(f"{2000 / seconds:,.0f}")
    with started("nearkin", folder, "/predict", json.dumps(record)) as (url, *_):
        with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
            replies = [client.get(path).raise_for_status() for path in PAGE]
        cells.append(f"{sum(reply.elapsed.total_seconds() for reply in replies):.2f} s")
        rate = load(folder, f"{url.rstrip('/')}/predict", json.dumps(record), seconds=2).per_second
        cells.append(f"{rate:,.0f}")
    return cells


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        seconds = min(timed(scratch, *NEARKIN, "--help")[0] for _ in range(3))
        print(f"`nearkin --help` takes {seconds:.2f} s.\n")
        print(
            "| Model | Rows | train | evaluate | report | Python records/s | Page and report "
            "| /predict a second |"
        )
        print("|---" * 8 + "|")
        for kind, (make, options) in KINDS.items():
            for rows in 2000, 20_000:
                cells = measure(Path(scratch), make(rows), options)
                print(f"| {kind} | {rows:,} | {' | '.join(cells)} |", flush=True)
