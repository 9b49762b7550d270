"""The replies to records, shared by Python, HTTP and the OpenAPI document.

These are msgspec structs, which are several times faster to make and to write than dataclasses.
"""

from typing import Annotated

from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from nearkin.errors import Problem, RecordWarning

Probabilities = Annotated[
    dict[str, float],
    Meta(description="Each label's share of the neighbours' vote, mixed with the prior."),
]
Interval = Annotated[
    list[float | None],
    Meta(
        description="Low and high; null where too few training rows bound it.",
        min_length=2,
        max_length=2,
    ),
]


class Classification(Struct, omit_defaults=True, gc=False):
    """The predicted label. `model` and `version` are left out inside a batch."""

    prediction: str
    probabilities: Probabilities
    prediction_set: Annotated[list[str], Meta(description="The labels that cannot be ruled out.")]
    warnings: list[RecordWarning]
    model: str = ""
    version: str = ""


class Regression(Struct, omit_defaults=True, gc=False):
    """The predicted value. `model` and `version` are left out inside a batch."""

    prediction: float
    interval: Interval
    warnings: list[RecordWarning]
    model: str = ""
    version: str = ""


class Refusal(Struct):
    """Why a request, or one row of a batch, was not answered."""

    detail: list[Problem]


class RefusedRow(Struct):
    """Stands in a batch's results for a row that was not answered."""

    error: Refusal


_VALUES = {"additionalProperties": {"type": ["number", "string", "null"]}}
_ADJUSTED = Meta(
    description="For regression: its value, moved by how it differs from the case. "
    "The prediction is the weighted mean of these."
)


class Neighbour(Struct, gc=False):
    """A training record, in the units of the training data."""

    id: str
    distance: float
    label: str | float
    weight: Annotated[float, Meta(description="Its share of the vote that /predict holds.")]
    # Raw, so that each record is written as JSON once and reused.
    features: Annotated[Raw, Meta(extra_json_schema={"type": "object", **_VALUES})]
    adjusted: Annotated[float, _ADJUSTED] | UnsetType = UNSET


class Prior(Struct, gc=False):
    """The auxiliary model's part in the probabilities. The records' vote has the rest."""

    share: Annotated[float, Meta(ge=0, le=0.5)]
    probabilities: dict[str, float]


class Neighbourhood(Struct, omit_defaults=True):
    """The nearest training records, nearest first."""

    neighbors: list[Neighbour]
    more_tied: Annotated[int, Meta(description="Unlisted records at the last distance.")]
    warnings: list[RecordWarning]
    prior: Annotated[Prior, Meta(description="For classification.")] | UnsetType = UNSET
    estimated: Annotated[
        dict[str, float],
        Meta(description="The numbers that stood in for gaps in the search. Absent if none did."),
    ] = {}
    model: str = ""
    version: str = ""


class Contribution(Struct):
    """A feature's Shapley value. Its `value` is null for a gap that is itself evidence."""

    feature: str
    value: str | int | float | None
    effect: float


class WorthMeasuring(Struct):
    """`gain` is how far measuring it should lower the answer's squared error."""

    feature: str
    gain: float


class ExplainedClassification(Classification, kw_only=True):
    """`baseline` plus the effects is the probability of `explains`. Lists go largest first."""

    explains: str
    baseline: float
    contributions: list[Contribution]
    worth_measuring: list[WorthMeasuring]


class ExplainedRegression(Regression, kw_only=True):
    """`baseline` plus the effects is the prediction. `explains` is the target's name."""

    explains: str
    baseline: float
    contributions: list[Contribution]
    worth_measuring: list[WorthMeasuring]


Explained = ExplainedClassification | ExplainedRegression
