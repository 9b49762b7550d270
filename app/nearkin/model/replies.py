"""The shapes of answers, shared by Python, HTTP and the OpenAPI document."""

from typing import Annotated, Literal

from msgspec import Meta, Raw, Struct

from nearkin.errors import Problem

NoticeCode = Literal["imputed", "unseen_category", "outside_training_range", "extrapolated", "far_from_training"]


class Notice(Struct, frozen=True):
    """A reason to read an answer with care."""

    code: NoticeCode
    feature: str | None
    message: str


class Classification(Struct, omit_defaults=True, gc=False):
    """The predicted label. `model` and `version` are left out inside a batch."""

    prediction: str
    probabilities: Annotated[dict[str, float], Meta(description="Each label's share of the neighbours' vote.")]
    prediction_set: Annotated[list[str], Meta(description="The labels that cannot be ruled out.")]
    warnings: list[Notice]
    model: str = ""
    version: str = ""


class Regression(Struct, omit_defaults=True, gc=False):
    """The predicted value. `model` and `version` are left out inside a batch."""

    prediction: float
    interval: Annotated[
        list[float | None],
        Meta(description="Low and high; null where too few training rows bound it.", min_length=2, max_length=2),
    ]
    warnings: list[Notice]
    model: str = ""
    version: str = ""


class Refusal(Struct):
    """Why a request, or one row of a batch, was not answered."""

    detail: list[Problem]


class RefusedRow(Struct):
    error: Refusal


class Neighbour(Struct, gc=False):
    """A training record, in the units of the training data."""

    id: str
    distance: float
    label: str | float
    weight: Annotated[float, Meta(description="Its share of the vote that /predict holds.")]
    features: Raw  # A JSON object. Each record is written once and reused.


class Neighbourhood(Struct, omit_defaults=True):
    """The nearest training records, nearest first."""

    neighbors: list[Neighbour]
    more_tied: Annotated[int, Meta(description="Unlisted records at the last distance.")]
    warnings: list[Notice]
    model: str = ""
    version: str = ""
