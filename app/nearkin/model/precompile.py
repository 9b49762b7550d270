"""Compiling, into the cache on disk, the kernels that a first training reaches last."""

import multiprocessing
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """In another process, since numba compiles one function at a time in each."""
    process = multiprocessing.get_context("spawn").Process(target=_compile, daemon=True)
    process.start()
    try:
        yield
    finally:
        process.kill()  # The cache is written in whole files.
        process.join()


def _compile() -> None:
    from nearkin.model.conformal import conformity_scores, prediction_sets
    from nearkin.model.prior import prior_probabilities, with_prior
    from nearkin.model.voting import level_votes, vote
    from nearkin.schema.number_scan import compile_scan
    from nearkin.search.exact import search
    from nearkin.search.index import build_index

    points = np.eye(2)
    outcomes = np.zeros(2)
    index = build_index(points, mismatch=np.empty(0), squared=False, outcomes=outcomes, classes=1)
    votes, winners = vote(search(index, points, 1), outcomes, 1, np.array([1]), "uniform")
    shares = votes[:, 0].copy()
    with_prior(votes, winners, prior_probabilities(shares), 0.5)
    prediction_sets(conformity_scores(shares, shares), winners.ravel(), np.zeros(1))
    level_votes(shares)
    compile_scan()
