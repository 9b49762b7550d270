"""The class that sensitivity and the ROC curve are about."""

import numpy as np

from nearkin.errors import TrainingError, did_you_mean, shorten
from nearkin.schema.cells import spelling_key
from nearkin.schema.dataset import Dataset
from nearkin.schema.notation import Notation
from nearkin.training.config import TrainingConfig

_POSITIVE_WORDS = ("positive", "pos", "yes", "true")
_OF_TWO_ONLY = ("1", "y")  # Among more classes these are just a code or a letter.
_CLEARLY_RARER = 0.4  # Of the rows.
_LABELS_SHOWN = 20


def positive_label(dataset: Dataset, config: TrainingConfig) -> str | None:
    """The one asked for, else one that is named so, else the rarer of two, else none."""
    asked = config.positive
    labels = dataset.target.labels
    if labels is None:
        if asked is not None:
            raise TrainingError(
                "--positive names a class, but this is regression. Pass --task classification."
            )
        return None
    if asked is not None:
        code = dataset.target.kind.parse(asked, Notation())
        if not code >= 0:
            known = f" The labels are {', '.join(labels[:_LABELS_SHOWN])}."
            advice = did_you_mean(asked, labels) or known
            raise TrainingError(f"--positive is '{shorten(asked)}', which is not a label.{advice}")
        return labels[int(code)]

    by_key = {spelling_key(label): label for label in labels}
    for word in _POSITIVE_WORDS + _OF_TWO_ONLY if len(labels) == 2 else _POSITIVE_WORDS:
        if word in by_key:
            return by_key[word]
    if len(labels) != 2:
        return None
    first, second = np.bincount(dataset.outcomes.astype(int), minlength=2)
    if config.wants_threshold and min(first, second) > _CLEARLY_RARER * len(dataset):
        one, other = map(shorten, labels)
        raise TrainingError(
            "The classes are about equally common, so say which one the threshold is to find: "
            f"--positive '{one}' or --positive '{other}'."
        )
    return labels[0] if first < second else labels[1]
