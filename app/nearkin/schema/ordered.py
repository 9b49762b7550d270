"""Features that are one of several names in a known order, such as stages or age bands."""

from dataclasses import dataclass

from nearkin.errors import shorten
from nearkin.schema.categorical import Categorical
from nearkin.schema.kind import FeatureRange, JsonSchema, Span

_NAMES_SHOWN = 6


@dataclass(frozen=True)
class Ordered(Categorical):
    """`categories` are in order, and two of them are as far apart as their positions."""

    name = "ordered"

    @property
    def levels(self) -> int:
        return 0

    def summary(self, seen: Span) -> str:
        names = list(map(shorten, self.categories))
        if len(names) > _NAMES_SHOWN:
            names[_NAMES_SHOWN - 2 : -1] = ["..."]
        return "ordered: " + ", ".join(names)

    def json_schema(self, description: str, ranges: FeatureRange) -> JsonSchema:
        return super().json_schema(f"{description} Listed from lowest to highest.", ranges)
