"""The auxiliary model, whose logits shape the distance, the answer and the prediction set."""

from dataclasses import dataclass

from nearkin.arrays import Floats
from nearkin.metric.smooth_model import SmoothModel
from nearkin.metric.trees import Trees


@dataclass(frozen=True, kw_only=True)
class AuxiliaryModel:
    """The sum of its parts. For regression its one "logit" is the standardised prediction."""

    smooth: SmoothModel
    trees: Trees | None = None  # Only where held-out rows showed that they help.
    outcome_scale: float = 1.0  # For regression: one logit, in the outcome's units.
    is_logarithmic: bool = False  # Or in those of its logarithm.

    def logits(self, points: Floats) -> Floats:
        """(point, logit), of quantile-transformed points."""
        logits = self.smooth.logits(points)
        if self.trees is not None:
            logits += self.trees.logits(points)
        return logits
