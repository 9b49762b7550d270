"""Exact search beside scikit-learn, faiss's flat index and SciPy's cKDTree, all on one thread."""

import itertools
import sys
import time

import faiss
import numpy as np
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from nearkin.search.exact import search
from nearkin.search.index import build_index

K = 10
SHAPES = [
    (700, 9),
    (700, 30),
    (20_000, 16),
    (20_000, 128),
    (200_000, 64),
    (1_000_000, 9),
    (1_000_000, 128),
]
KINDS = ["clustered", "uniform", "discrete"]
# Above this many features trees fall behind a scan, unless the data is clustered.
TREE_FEATURES = 30


def make_points(kind, rows, features, random):
    if kind == "uniform":
        return random.random((rows, features))
    if kind == "discrete":
        return random.integers(1, 6, (rows, features)).astype(float)
    centres = random.normal(size=(30, features)) * 3
    return centres[random.integers(30, size=rows)] + random.normal(size=(rows, features))


def peers(points, power, kind):
    flat = faiss.IndexFlat(points.shape[1], faiss.METRIC_L2 if power == 2 else faiss.METRIC_L1)
    flat.add(points.astype(np.float32))
    brute = NearestNeighbors(n_neighbors=K, algorithm="brute", p=power).fit(points)
    found = {"faiss": lambda q: flat.search(q, K), "scikit-learn": brute.kneighbors}
    if points.shape[1] <= TREE_FEATURES or kind == "clustered":
        tree = cKDTree(points)
        found["cKDTree"] = lambda q: tree.query(q, K, p=power)
    return found


def seconds_per_call(function, batches, budget=0.1):
    """The best of up to three passes. A slow pass stops early."""
    best, spent = np.inf, 0.0
    for _ in range(3):
        start = time.perf_counter()
        for done, batch in enumerate(batches, 1):  # noqa: B007
            function(batch)
            if time.perf_counter() - start > budget:
                break
        spent += time.perf_counter() - start
        best = min(best, (time.perf_counter() - start) / done)
        if spent > 4 * budget:
            break
    return best


def main(shapes):
    random = np.random.default_rng(7)
    ratios = []
    print("| Rows x features | Data | Distance | One query | Batch |\n|---|---|---|---|---|")
    for (rows, features), kind in itertools.product(shapes, KINDS):
        points, queries = np.split(make_points(kind, rows + 1000, features, random), [rows])
        batch = queries[: 1000 if rows * features < 5e6 else 200 if rows * features < 1e8 else 40]
        for power, distance in (2, "Euclidean"), (1, "Manhattan"):
            index = build_index(
                points, mismatch=np.empty(0), squared=power == 2, outcomes=np.zeros(rows), classes=0
            )
            others = peers(points, power, kind)
            expected = others["scikit-learn"](queries[:3])[0]
            np.testing.assert_allclose(
                search(index, queries[:3], K).distances, expected, rtol=1e-6, atol=1e-6
            )
            cells = []
            for batches in np.split(queries[:200], 200), [batch]:
                ours = seconds_per_call(lambda q, index=index: search(index, q, K), batches)
                singles = [batch.astype(np.float32) for batch in batches]  # faiss's own type.
                times = {
                    name: seconds_per_call(function, singles if name == "faiss" else batches)
                    for name, function in others.items()
                }
                best = min(times, key=times.get)
                ratios.append(times[best] / ours)
                cells.append(f"{ratios[-1]:.1f}x {best} ({ours / len(batches[0]) * 1e6:,.1f} µs)")
            print(
                f"| {rows:,} x {features} | {kind} | {distance} | {' | '.join(cells)} |", flush=True
            )
    print(f"\nGeometric mean {np.exp(np.mean(np.log(ratios))):.1f}x, worst {min(ratios):.2f}x")


if __name__ == "__main__":
    with threadpool_limits(1):
        main([tuple(map(int, shape.split("x"))) for shape in sys.argv[1:]] or SHAPES)
