"""Made-up tables of any size, and timing a command on them."""

import os
import subprocess
import sys
import time

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

NEARKIN = [sys.executable, "-m", "nearkin"]


def numeric_table(rows, features=10, seed=0):
    values, labels = make_classification(
        rows, features, n_informative=6, flip_y=0.03, random_state=seed
    )
    table = pd.DataFrame(values.round(4), columns=[f"x{at}" for at in range(features)])
    return table.assign(outcome=np.array(["no", "yes"])[labels])


def mixed_table(rows, regression):
    table, random = numeric_table(rows), np.random.default_rng(0)
    if regression:
        table["outcome"] = (
            table["x0"] * table["x1"] + 3 * np.sin(table["x6"]) + random.normal(size=rows)
        ).round(3)
    for name, levels in ("x6", 3), ("x7", 8), ("x8", 40):
        table[name] = "level " + pd.qcut(table[name], levels, labels=False).astype(str)
    return table.mask((random.random(table.shape) < 0.01) & (table.columns != "outcome"))


def timed(folder, *command):
    """Seconds and peak megabytes."""
    # Through a small go-between, because a child's peak memory starts from its parent's.
    report = "import resource as r, subprocess as s, sys; "
    report += "s.run(sys.argv[1:], check=True, stdout=s.DEVNULL); "
    report += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", report, *map(str, command)], cwd=folder, capture_output=True
    )
    assert done.returncode == 0, os.fsdecode(done.stderr)
    return time.perf_counter() - start, int(done.stdout) / 1000
