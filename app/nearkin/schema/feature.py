"""The columns of a model: its features and its target."""

from dataclasses import dataclass, field
from typing import Literal

from nearkin.schema.categorical import Categorical, CategoricalCard
from nearkin.schema.kind import CardHeading, FeatureRange, Kind
from nearkin.schema.notation import Separators
from nearkin.schema.numeric import Numeric, NumericCard

Task = Literal["classification", "regression"]
FeatureCard = NumericCard | CategoricalCard


@dataclass(frozen=True)
class Feature:
    """One input of a model.

    Attributes
    ----------
    name : str
        Its key in a record, and its heading in a table.
    categories : tuple of str, or None
        The categories that training saw, in order if they have one. None if it is numeric.
    """

    name: str
    kind: Kind = field(default_factory=Numeric)
    description: str = ""
    separators: Separators = field(default=Separators(), compare=False)  # As training read them.

    @property
    def categories(self) -> tuple[str, ...] | None:
        return self.kind.categories

    def card(self, importance: float, ranges: FeatureRange) -> FeatureCard:
        heading = CardHeading(
            name=self.name, kind=self.kind.name, description=self.description, importance=importance
        )
        card: FeatureCard = self.kind.card(heading, ranges)
        return card


@dataclass(frozen=True)
class Target:
    """What a model predicts. An outcome is a position in `labels`, or the value itself."""

    name: str
    labels: tuple[str, ...] | None = None  # None for regression.
    numeric: Numeric = field(default_factory=Numeric)  # How a regression's values are read.
    separators: Separators = field(default=Separators(), compare=False)
    aliases: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # Of the labels.

    @property
    def task(self) -> Task:
        return "regression" if self.labels is None else "classification"

    @property
    def classes(self) -> int:
        """0 for regression."""
        return len(self.labels or ())

    @property
    def kind(self) -> Kind:
        if self.labels is None:
            return self.numeric
        return Categorical(self.labels, aliases=self.aliases)
