"""The options of a request, from its query string or from Open Inference parameters."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeVar

import msgspec
from fastapi import Request

from nearkin.errors import did_you_mean, shorten
from nearkin.model.options import NeighbourOptions
from nearkin.server.errors import Refused
from nearkin.server.request_options import BatchOptions, ServedOptions

Options = TypeVar("Options", ServedOptions, NeighbourOptions, BatchOptions)

_RULES = {
    "coverage": "a number above 0 and below 1",
    "decimal": "a point or a comma",
    "extrapolate": "true or false",
    "k": "a whole number from 1",
    "monitor": "true or false",
}
_REPEATABLE = {"same"}


def query_options(request: Request, options_type: type[Options]) -> Options:
    if not request.scope["query_string"]:
        defaults: Options = _defaults(options_type)
        return defaults
    query = request.query_params
    check_option_names(query, options_type, place="query")
    for name in query:
        if len(query.getlist(name)) > 1 and name not in _REPEATABLE:
            raise Refused(422, f"{name} is given more than once.", loc=("query", name))
    given = {name: query.getlist(name) if name in _REPEATABLE else query[name] for name in query}
    return read_options(given, options_type, place="query")


def check_option_names(names: Iterable[str], options_type: type[Options], place: str) -> None:
    """A misspelt option is refused: ignoring it would give an answer that was not asked for."""
    known = options_type.__struct_fields__
    for name in names:
        if name not in known:
            advice = did_you_mean(name, known) or f" The options here are {', '.join(known)}."
            raise Refused(422, f"There is no such option.{advice}", loc=(place, shorten(name)))


def read_options(given: Mapping[str, Any], options_type: type[Options], place: str) -> Options:
    """Names that are no option are passed over. Only a query's values may be text."""
    values = {}
    for field in msgspec.structs.fields(options_type):
        if field.name not in given:
            continue
        try:
            value = msgspec.convert(given[field.name], field.type, strict=place != "query")
        except msgspec.ValidationError:
            value = None
        if value is None:
            message = f"{field.name} must be {_RULES[field.name]}."
            raise Refused(422, message, loc=(place, field.name))
        values[field.name] = value
    return options_type(**values)


@cache
def _defaults(options_type: Any) -> Any:
    return options_type()
