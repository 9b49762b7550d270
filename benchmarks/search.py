"""Exact search beside scikit-learn, faiss's flat index and SciPy's cKDTree, all on one thread."""

import sys
import time
from functools import partial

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
    """By name: a function that searches, and the seconds that it took to build."""

    def flat():
        index = faiss.IndexFlat(points.shape[1], faiss.METRIC_L2 if power == 2 else faiss.METRIC_L1)
        index.add(points.astype(np.float32))
        return lambda queries: index.search(queries, K)

    def brute():
        return NearestNeighbors(n_neighbors=K, algorithm="brute", p=power).fit(points).kneighbors

    def tree():
        return partial(cKDTree(points).query, k=K, p=power)

    builders = {"faiss": flat, "scikit-learn": brute}
    if points.shape[1] <= TREE_FEATURES or kind == "clustered":
        builders["cKDTree"] = tree
    return {name: built(build) for name, build in builders.items()}


def built(build, *arguments, **options):
    start = time.perf_counter()
    return build(*arguments, **options), time.perf_counter() - start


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


def compare(points, queries, power, kind):
    """Our lead for one query and for a batch, and the seconds to build each index."""
    rows, features = points.shape
    batch = queries[: 1000 if rows * features < 5e6 else 200 if rows * features < 1e8 else 40]
    options = {"mismatch": np.empty(0), "outcomes": np.zeros(rows), "classes": 0}
    index, seconds = built(build_index, points, squared=power == 2, **options)
    others = peers(points, power, kind)
    expected = others["scikit-learn"][0](queries[:3])[0]
    found = search(index, queries[:3], K).distances
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-6)
    leads = []
    for batches in np.split(queries[:200], 200), [batch]:
        ours = seconds_per_call(lambda each: search(index, each, K), batches)
        singles = [batch.astype(np.float32) for batch in batches]  # faiss's own type.
        theirs = min(
            seconds_per_call(function, singles if name == "faiss" else batches)
            for name, (function, _) in others.items()
        )
        leads.append(theirs / ours)
    return leads, {"nearkin": seconds} | {name: each[1] for name, each in others.items()}


def main(shapes):
    random = np.random.default_rng(7)
    ratios = []
    print("| Rows x features | One query | Batch | Building: nearkin | faiss | cKDTree |")
    print("|---" * 6 + "|")
    for rows, features in shapes:
        cases = []
        for kind in KINDS:
            points, queries = np.split(make_points(kind, rows + 1000, features, random), [rows])
            cases += [compare(points, queries, power, kind) for power in (2, 1)]
        leads = np.array([lead for lead, _ in cases])
        ratios += leads.ravel().tolist()
        cells = [f"{column.min():.2f} to {column.max():.1f}x" for column in leads.T]
        for name in "nearkin", "faiss", "cKDTree":
            seconds = np.median([builds[name] for _, builds in cases if name in builds])
            cells.append(f"{seconds * 1000:,.1f} ms")
        print(f"| {rows:,} x {features} | {' | '.join(cells)} |", flush=True)
    print(f"\nGeometric mean {np.exp(np.mean(np.log(ratios))):.1f}x, worst {min(ratios):.2f}x")


if __name__ == "__main__":
    with threadpool_limits(1):
        main([tuple(map(int, shape.split("x"))) for shape in sys.argv[1:]] or SHAPES)
