"""Explanations, cohorts, gaps, updates, drift and file formats, at two sizes of table."""

import gzip
import io
import json
import statistics
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pyreadstat

import nearkin
from made_up import NEARKIN, timed
from nearkin.server.api.media import CSV, JSON, XLSX
from serving import started

SIZES = 2000, 20_000


def clinic_table(rows, seed):
    """Twelve skewed assays, an age, a stage, a ward and two flags. It guided no design."""
    random = np.random.default_rng(seed)
    illness = random.normal(size=rows)
    logs = illness[:, None] * np.linspace(0, 0.6, 12) + random.normal(0, 0.5, (rows, 12))
    table = pd.DataFrame(np.exp(logs).round(2)).add_prefix("assay_")
    table["age"] = random.integers(18, 95, rows)
    table["stage"] = np.array(["I", "II", "III", "IV"])[np.digitize(logs[:, 5], [-0.4, 0.1, 0.6])]
    table["ward"] = random.choice(["north", "south", "east", "west", "day", "acute"], rows)
    table["smoker"], table["diabetic"] = random.choice(["no", "yes"], (2, rows))
    risk = illness + (table["smoker"] == "yes") * table["age"] / 60 + random.logistic(size=rows)
    table["outcome"] = np.where(risk > 2, "died", "lived")
    return table.assign(patient=[f"P{seed}-{at}" for at in range(rows)])


def milliseconds(function, *arguments, **options):
    times = []
    while len(times) < 3 or (sum(times) < 0.5 and len(times) < 200):
        start = time.perf_counter()
        function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return f"{statistics.median(times) * 1000:,.1f} ms"


def saved(write, **options):
    file = io.BytesIO()
    write(file, **options)
    return file.getvalue()


def over_http(client, new, gappy):
    def post(path, body, kind=JSON, accept=JSON):
        headers = {"content-type": kind, "accept": accept}
        client.post(path, content=body, headers=headers).raise_for_status()

    record, with_gaps = (each.iloc[0].to_json() for each in (new, gappy))
    yield "/predict", milliseconds(post, "/predict", record)
    yield "/predict, with gaps", milliseconds(post, "/predict", with_gaps)
    yield "/explain", milliseconds(post, "/explain", record)
    yield "/explain, with gaps", milliseconds(post, "/explain", with_gaps)
    yield "/neighbors", milliseconds(post, "/neighbors?k=10", record)
    yield "/neighbors, of a class", milliseconds(post, "/neighbors?k=10&label=lived", record)
    yield "/neighbors, of a cohort", milliseconds(post, "/neighbors?k=10&same=ward", record)
    text = new.to_csv(index=False)
    for name, *request in [
        ("JSON", new.to_json(orient="records")),
        ("JSON, a tenth missing", gappy.to_json(orient="records")),
        ("CSV", text, CSV),
        ("Parquet", saved(new.to_parquet)),
        ("xlsx", saved(new.to_excel, index=False)),
        ("CSV, answered as xlsx", text, CSV, XLSX),
    ]:
        yield f"/predict/batch, {name}", milliseconds(post, "/predict/batch", *request)
    yield "/drift", milliseconds(client.get, "/drift")


def in_python(model, new, gappy):
    yield "`Model.predict`, a tenth missing", milliseconds(model.predict, gappy)
    yield "`Model.explain`, 20 records", milliseconds(model.explain, new[:20])
    yield "`Model.neighbors`, 200 in cohorts", milliseconds(model.neighbors, new[:200], same="ward")
    yield "`Model.drift`", milliseconds(model.drift, new)


def commands(folder, new):
    def seconds(*arguments):
        return f"{timed(folder, *NEARKIN, *arguments)[0]:.1f} s"

    new.to_csv(folder / "new.csv", index=False)
    (folder / "new.gz").write_bytes(gzip.compress((folder / "new.csv").read_bytes()))
    new.to_excel(folder / "new.xlsx", index=False)
    pyreadstat.write_sav(new, folder / "new.sav")
    pyreadstat.write_dta(new, folder / "new.dta")
    for suffix in "csv", "gz", "xlsx", "sav", "dta":
        yield f"`predict new.{suffix}`", seconds("predict", "table", f"new.{suffix}", "-o", "o.csv")
    yield "`predict -o answers.xlsx`", seconds("predict", "table", "new.csv", "-o", "o.xlsx")
    yield "`drift`", seconds("drift", "table", "new.csv")
    new[:100].to_csv(folder / "few.csv", index=False)
    yield "`update --add`, 100 rows", seconds("update", "table", "--add", "few.csv")
    yield "`update --forget`", seconds("update", "table", "--forget", "P0-7")


def measure(folder, rows):
    """The model and the batches both have this many rows."""
    clinic_table(rows, seed=0).to_csv(folder / "table.csv", index=False)
    training = "train", "table.csv", "--target", "outcome", "--id", "patient"
    yield "`train`", f"{timed(folder, *NEARKIN, *training)[0]:.1f} s"
    new = clinic_table(rows, seed=1)
    is_gap = np.random.default_rng(2).random(new.shape) < 0.1
    is_gap[0, :3] = True
    gappy = new.mask(is_gap)
    with (
        started("nearkin", folder, "/predict/batch", json.dumps([])) as (url, *_),
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        yield from over_http(client, new, gappy)
    yield from in_python(nearkin.load(folder / "models" / "table.joblib"), new, gappy)
    yield from commands(folder, new)


if __name__ == "__main__":
    columns = []
    for rows in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            columns.append(dict(measure(Path(scratch), rows)))
    print("| Work |", " | ".join(f"{rows:,} rows" for rows in SIZES), "|\n|---|---|---|")
    for work in columns[0]:
        print(f"| {work} |", " | ".join(column[work] for column in columns), "|")
