"""The cross-validation part of the /metrics document."""

from typing import Any

import numpy as np

from nearkin.arrays import Floats
from nearkin.evaluation.scores import roc_auc
from nearkin.model.predictor import Estimates, join
from nearkin.training.selection import Selection


def cv_scores(selection: Selection, parts: list[Estimates], truth: Floats, positive: int | None) -> dict[str, Any]:
    grid, (space, weighting, k) = selection.grid, selection.at
    sizes = np.array([len(fold) for fold in selection.folds])[:, None, None, None]
    errors = selection.losses / sizes
    name, folds = ("rmse", np.sqrt(errors)) if positive is None else ("accuracy", selection.hits / sizes)
    means = {name: folds.mean(axis=0)} | ({} if positive is None else {"brier": errors.mean(axis=0)})

    def at(*index: int) -> dict[str, float]:
        spread = {"std": float(folds[(slice(None), *index)].std())}
        return {"k": int(grid.ks[index[2]])} | {key: float(mean[index]) for key, mean in means.items()} | spread

    # Each candidate at its best k, but the winner at the chosen one.
    best_ks = selection.losses.sum(axis=0).argmin(axis=2)
    best_ks[space, weighting] = k
    scores = folds[:, space, weighting, k]
    document = {
        "score": name,
        "scores": scores.tolist(),
        "mean": float(scores.mean()),
        "std": float(scores.std()),
        "folds": selection.first_pass,
        "repeats": len(selection.folds) // selection.first_pass,
        "rows": len(truth),
        "by_k": [at(space, weighting, each) for each in range(len(grid.ks))],
        "candidates": [
            grid.spaces[one]._asdict()
            | {"weights": grid.weightings[way], "chosen": (one, way) == (space, weighting)}
            | at(one, way, best_ks[one, way])
            for one, way in np.ndindex(best_ks.shape)
        ],
    }
    if positive is not None:
        document["roc_auc"] = roc_auc(join(parts).votes, truth.astype(np.int64), positive)
    return document
