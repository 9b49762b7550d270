"""How many trees help, as all folds together show.

The folds grow theirs in step. A fold that stopped by its own held-out rows would then score too
well on them.
"""

import math

import numpy as np

from nearkin.parallel import Workers
from nearkin.training.preprocessor import FoldDraft
from nearkin.training.progress import Progress

_MOST_STAGES = 100
_PATIENCE = 3  # Stages without a gain.
_GROWTH = 1.25  # From one look at the errors to the next.
# In squared error, for each fold. Where classes lie apart, gains dwindle but never end.
_STAGE_COST = 0.002


def grow_in_step(
    drafts: list[FoldDraft], workers: Workers, progress: Progress
) -> tuple[list[FoldDraft], int]:
    """The drafts with their trees grown, and the best number of stages."""
    if not any(draft.booster for draft in drafts):
        return drafts, 0
    grown = 0
    best = 1
    while grown < min(best + _PATIENCE, _MOST_STAGES):
        progress("Boosting", grown / _MOST_STAGES)
        grown = min(max(best + _PATIENCE, math.ceil(grown * _GROWTH)), _MOST_STAGES)
        drafts = list(workers.map(_grow, grown, [(draft,) for draft in drafts]))
        errors = np.mean([draft.booster.errors for draft in drafts if draft.booster], axis=0)
        best = 1 + int(np.argmin(errors + _STAGE_COST * np.arange(grown)))
    return drafts, best


def _grow(stages: int, draft: FoldDraft) -> FoldDraft:
    """It returns the draft, since a cluster works on a copy."""
    if draft.booster:
        draft.booster.grow_to(stages)
    return draft
