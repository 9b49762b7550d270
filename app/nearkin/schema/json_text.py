"""Decoding JSON bodies at a cost in time and memory that their stated limits bound."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from nearkin.errors import LimitError, Problem, RecordError

# A lone surrogate raises the second.
DECODE_ERRORS = (msgspec.DecodeError, UnicodeError)

_SPARE_ITEMS = 200_000  # Up to here, a body of the wrong shape is told what is wrong with it.
_PART_BYTES = 256 * 1024  # Decoding holds the GIL, and this much takes about a millisecond.
_LONGEST_PART = 4 * _PART_BYTES
_LONGEST_INTEGER = 300  # Digits. Longer ones are slow to convert, and near float64's limit.
_ARRAY_START = re.compile(rb"[ \t\r\n]*\[")


class Shape(NamedTuple):
    """The most that a body should hold."""

    rows: int
    width: int


class Part(NamedTuple):
    """Consecutive items of an array."""

    items: list[Any]
    is_typed: bool  # Whether the typed decoder could read them.


class RepeatingObject(dict[str, Any]):
    """A JSON object that has a key more than once. It holds the last value of each."""

    repeated: list[str]


def check_rows(rows: int, max_rows: int) -> None:
    if rows > max_rows:
        raise LimitError(
            f"The batch has more than the limit of {max_rows:,} rows. Send it in parts."
        )


def array_parts(
    body: bytes,
    between: re.Pattern[bytes],
    decode_typed: Callable[[bytes], list[Any]] | None,
    shape: Shape,
) -> Iterator[Part]:
    """A JSON array's items, a part at a time.

    `between` finds where items may meet, up to the comma. A cut anywhere else, such as inside a
    string, leaves a part that is not JSON. The rest then comes from decoding the whole body.
    """

    def decode(part: bytes) -> Part:
        if decode_typed:
            with suppress(*DECODE_ERRORS):
                return Part(decode_typed(part), True)
        return Part(load_json(part, shape), False)

    done = 0
    if opening := _ARRAY_START.match(body):
        with suppress(RecordError):
            start = opening.end()
            while cut := between.search(body, start + _PART_BYTES, start + _LONGEST_PART):
                part = decode(b"[%b]" % body[start : cut.end() - 1])
                yield part
                start = cut.end()
                done += len(part.items)
            if len(body) - start <= _LONGEST_PART:
                yield decode(b"[" + body[start:])
                return
    whole = load_json(body, shape)  # This also places a syntax error rightly.
    if not isinstance(whole, list):
        raise RecordError([Problem((), "The body must be a JSON array of records.", "list_type")])
    yield Part(whole[done:], False)


def load_json(body: bytes, shape: Shape) -> Any:
    """Lenient about NaN and huge numbers, so that a check can name the feature that holds one."""
    _check_items(body, shape)
    try:
        # Hooks written in Python let other threads run during a long parse.
        return json.loads(
            body, object_pairs_hook=_object, parse_int=_integer, parse_float=_fraction
        )
    except json.JSONDecodeError as error:
        message = f"The body is not JSON: {error.msg} at line {error.lineno}, column {error.colno}."
    except (UnicodeError, RecursionError):
        message = "The body is not UTF-8 JSON, or is nested too deeply."
    raise RecordError([Problem((), message, "json_invalid")])


def _check_items(body: bytes, shape: Shape) -> None:
    """Once parsed, a container costs 30 times its bytes, and a short value 10 times."""
    arrays, objects, values, keys = (_count(body, character) for character in b"[{,:")
    spare_containers = arrays + objects - 2 * shape.rows
    spare_values = values - shape.rows * shape.width
    spare_keys = keys - objects * shape.width
    if max(spare_containers, spare_values, spare_keys) > _SPARE_ITEMS:
        raise LimitError(
            f"The body has too many values. The limit is {shape.rows:,} rows, "
            f"each of {shape.width:,}."
        )


def _count(body: bytes, character: int) -> int:
    """In parts, between which other threads can run."""
    starts = range(0, len(body), _PART_BYTES)
    return sum(body.count(character, start, start + _PART_BYTES) for start in starts)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) == len(pairs):
        return found
    repeating = RepeatingObject(found)
    counts = Counter(key for key, _ in pairs)
    repeating.repeated = [key for key, count in counts.items() if count > 1]
    return repeating


def _integer(digits: str) -> float:
    return int(digits) if len(digits) < _LONGEST_INTEGER else float(digits)


def _fraction(digits: str) -> float:
    return float(digits)
