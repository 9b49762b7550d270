"""Everything that training produces. `artifact` maps these to a file's own types and back."""

from dataclasses import dataclass, replace
from typing import Self

from nearkin.arrays import Floats
from nearkin.evaluation.bins import PredictionCounts
from nearkin.evaluation.validation import Validation
from nearkin.metric.encoder import Encoder
from nearkin.model.conformal import Calibration
from nearkin.model.voting import VotingRule
from nearkin.schema.dataset import Dataset
from nearkin.schema.ranges import Ranges


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """How a model was trained. `strength` is that of the learned distance's logit axes."""

    scale: bool
    pca: int | None
    seed: int
    strength: float
    positive: str | None
    sensitivity: float | None = None
    cost: float | None = None


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """A model, but for the name and the version that its file gives it."""

    dataset: Dataset
    encoder: Encoder
    rule: VotingRule
    ranges: Ranges
    calibration: Calibration
    outlier_threshold: float  # Hardly any held-out row had a higher outlier score.
    importance: Floats  # By feature: its share of the distance.
    predicted: PredictionCounts  # For the held-out rows.
    settings: TrainingSettings
    validation: Validation

    def with_note(self, note: str) -> Self:
        provenance = self.dataset.provenance
        provenance = replace(provenance, notes=(*provenance.notes, note))
        return replace(self, dataset=replace(self.dataset, provenance=provenance))
