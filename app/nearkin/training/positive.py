"""The class that sensitivity and the ROC curve are about."""

import numpy as np

from nearkin.errors import TrainingError, did_you_mean, shorten
from nearkin.schema.cells import spelling_key
from nearkin.schema.dataset import Dataset
from nearkin.schema.notation import Notation

_POSITIVE_WORDS = ("positive", "pos", "yes", "true")
_OF_TWO_ONLY = ("1", "y")  # Among more classes these are just a code or a letter.
_LABELS_SHOWN = 20


def positive_label(dataset: Dataset, asked: str | None) -> str | None:
    """The one asked for, else one that is named so, else the rarer of two, else none."""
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
    return labels[0] if first < second else labels[1]
