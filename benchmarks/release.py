"""The very first start and `nearkin predict`, beside release 1.0.0 from this clone's history."""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path
from unittest.mock import patch

from made_up import NEARKIN, numeric_table, timed
from serving import started

RELEASE = "72c1b70"
ROOT = Path(__file__).parents[1]
ROUNDS = 3


def first_start(folder):
    """With nothing compiled or trained."""
    empty = Path(tempfile.mkdtemp(dir=folder))
    with (
        patch.dict(os.environ, NUMBA_CACHE_DIR=str(empty / "kernels")),
        started("nearkin", empty, "/predict/batch", "[]") as (_, _, seconds),
    ):
        return seconds


def predict(folder):
    """Each release with its own default model of 20,000 rows."""
    if not (folder / "models").exists():
        timed(folder, *NEARKIN, "train", "../known.csv", "--target", "outcome")
        timed(folder, *NEARKIN, "predict", "known", "../known.csv", "-o", "out.csv")
    return timed(folder, *NEARKIN, "predict", "known", "../large.csv", "-o", "out.csv")[0]


def main(scratch):
    archive = subprocess.check_output(["git", "archive", RELEASE, "app"], cwd=ROOT)
    subprocess.run(["tar", "x"], input=archive, cwd=scratch, check=True)
    sources = {"new": ROOT / "app", "old": scratch / "app"}
    table = numeric_table(1_020_000)
    table[-20_000:].to_csv(scratch / "known.csv", index=False)
    table[:-20_000].to_csv(scratch / "large.csv", index=False)

    print("| Work | nearkin | Release 1.0.0 | Of its time |\n|---|---|---|---|")
    for work, measure in (
        ("The very first start", first_start),
        ("Predicting 1,000,000 rows", predict),
    ):
        seconds = {name: [] for name in sources}
        for name in [*sources] * ROUNDS:
            (scratch / name).mkdir(exist_ok=True)
            with patch.dict(os.environ, PYTHONPATH=str(sources[name])):
                seconds[name].append(measure(scratch / name))
        new, old = map(statistics.median, seconds.values())
        print(f"| {work} | {new:.1f} s | {old:.1f} s | {new / old:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
