"""The options of a question to a model, the same in Python, on the command line and over HTTP."""

from typing import Annotated

from msgspec import Meta, Struct

from nearkin.errors import SettingsError

Coverage = Annotated[
    float,
    Meta(gt=0, lt=1, description="How often the set or interval should hold the truth."),
]
Count = Annotated[int, Meta(ge=1, description="How many records to list. Default: the model's k.")]
Label = Annotated[str, Meta(description="List only records of this class.")]
Same = Annotated[
    tuple[str, ...], Meta(description="List only records that share the case's value. Repeats.")
]
Extrapolate = Annotated[bool, Meta(description="Answer implausible values too, with a warning.")]


def check_coverage(coverage: float | None) -> None:
    if coverage is not None and not 0 < coverage < 1:
        raise SettingsError("coverage must be above 0 and below 1, such as 0.95.")


class PredictOptions(Struct, frozen=True, kw_only=True):
    """None leaves the coverage to the model."""

    coverage: Coverage | None = None
    extrapolate: Extrapolate = False

    def __post_init__(self) -> None:
        check_coverage(self.coverage)


class NeighbourOptions(Struct, frozen=True, kw_only=True):
    """None leaves k to the model."""

    k: Count | None = None
    label: Label | None = None
    same: Same = ()
    extrapolate: Extrapolate = False
