"""The options of a request, from its query string or from Open Inference parameters."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from nearkin.errors import did_you_mean, shorten
from nearkin.server.responses import Refused

Extrapolate = Annotated[bool, Meta(description="Answer implausible values too, with a warning.")]


class PredictOptions(Struct, frozen=True):
    coverage: (
        Annotated[float, Meta(gt=0, lt=1, description="How often the set or interval should hold the truth.")] | None
    ) = None
    extrapolate: Extrapolate = False


class NeighbourOptions(Struct, frozen=True):
    k: Annotated[int, Meta(ge=1, description="How many records to list. Default: the model's k.")] | None = None
    extrapolate: Extrapolate = False


Options = TypeVar("Options", PredictOptions, NeighbourOptions)

_RULES = {"coverage": "a number above 0 and below 1", "extrapolate": "true or false", "k": "a whole number from 1"}


def read_options(kind: type[Options], given: Mapping[str, Any], place: str) -> Options:
    values, is_text = {}, place == "query"
    for field in msgspec.structs.fields(kind):
        if field.name in given:
            try:
                values[field.name] = msgspec.convert(given[field.name], field.type, strict=not is_text)
            except msgspec.ValidationError:
                values[field.name] = None
            if values[field.name] is None:
                raise Refused(422, f"{field.name} must be {_RULES[field.name]}.", (place, field.name))
    return kind(**values)


def query_options(kind: type[Options], query: Any) -> Options:
    """A misspelt option is refused: ignoring it would give an answer that was not asked for."""
    known = kind.__struct_fields__
    for name in query:
        if name not in known:
            advice = did_you_mean(name, known) or f" The options here are {' and '.join(known)}."
            raise Refused(422, f"There is no such option.{advice}", ("query", shorten(name)))
        if len(query.getlist(name)) > 1:
            raise Refused(422, f"{name} is given more than once.", ("query", name))
    return read_options(kind, query, "query")
