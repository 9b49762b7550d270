"""/explain on wdbc beside shap's KernelExplainer, and /health meanwhile."""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import shap

import nearkin

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import serving

CASES = 8
BACKGROUND = 100
SAMPLES = 128, 256, 512, 1024, 2048, 4096
REFERENCE_SAMPLES = 30_000


def error(estimates, references):
    """The root mean square, as a share of that of the contributions themselves."""
    return float(np.linalg.norm(estimates - references) / np.linalg.norm(references))


def by_shap(model, background, cases, samples):
    """The contributions, and the seconds for each case."""
    # Beneath the checks, which would slow shap and refuse its record of nothing but gaps.
    estimate = model._predictor.estimate
    explainer = shap.KernelExplainer(lambda rows: estimate(rows).votes[:, 1], background)
    start = time.perf_counter()
    values = explainer.shap_values(cases, nsamples=samples, l1_reg=False, silent=True)
    return values, (time.perf_counter() - start) / len(cases)


def at_equal_error(model, background, cases, references, wanted):
    """shap's seconds, between the two sample sizes whose errors lie around the `wanted` one."""
    errors, times = [], []
    for samples in SAMPLES:
        values, seconds = by_shap(model, background, cases, samples)
        errors.append(error(values, references))
        times.append(seconds)
        if errors[-1] <= wanted:
            break
    return float(np.exp(np.interp(-np.log(wanted), -np.log(errors), np.log(times))))


def over_http(client, model, cases):
    records = [model.schema.format(case) for case in cases]
    replies = [client.post("/explain", json=record).json() for record in records]
    start = time.perf_counter()
    for record in records * 10:
        client.post("/explain", json=record)
    seconds = (time.perf_counter() - start) / len(records) / 10
    effects = [
        {each["feature"]: each["effect"] for each in reply["contributions"]} for reply in replies
    ]
    return np.array([[each[name] for name in model.schema.names] for each in effects]), seconds


def health_meanwhile(client, record):
    waits = []
    with ThreadPoolExecutor(4) as pool:
        asked = [pool.submit(client.post, "/explain", json=record) for _ in range(400)]
        while not asked[-1].done():
            start = time.perf_counter()
            client.get("/health")
            waits.append(time.perf_counter() - start)
            time.sleep(0.005)
    return np.quantile(waits, 0.99)


if __name__ == "__main__":
    np.random.seed(0)  # shap draws from NumPy's global generator.
    model = nearkin.train("wdbc")
    values = np.random.permutation(model.fitted.dataset.values)
    cases = values[:CASES]
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "wdbc.joblib"))
        with serving(folder) as server:
            ours, seconds = over_http(server.client, model, cases)
            wait = health_meanwhile(server.client, model.schema.format(cases[0]))

    gaps = np.full((1, cases.shape[1]), np.nan)
    references, _ = by_shap(model, gaps, cases, REFERENCE_SAMPLES)
    wanted = error(ours, references)
    print(f"/explain takes {seconds * 1000:.1f} ms, with an error of {wanted:.1%}.")
    print(f"/health takes {wait * 1000:.1f} ms at the 99th percentile meanwhile.\n")
    print("| shap hides a feature with | At equal error | Ratio |\n|---|---|---|")
    background = values[-BACKGROUND:]
    of_background, _ = by_shap(model, background, cases[:2], REFERENCE_SAMPLES // 2)
    for name, peer in [
        (f"{BACKGROUND} training rows", (background, cases[:2], of_background)),
        ("nearkin's own gaps", (gaps, cases, references)),
    ]:
        theirs = at_equal_error(model, *peer, wanted)
        print(f"| {name} | {theirs * 1000:,.0f} ms | {theirs / seconds:.1f}x |")
