"""The values of `--ordered` and `--range`."""

import csv
import math

from nearkin.errors import SettingsError
from nearkin.schema.kind import Span
from nearkin.tables.infer.roles import ORDER_ADVICE, RANGE_ADVICE


def parse_order(text: str) -> tuple[str, tuple[str, ...]]:
    """`COL=a,b,c`. A name with a comma goes in double quotes."""
    column, listed = _split(text)
    names = tuple(
        name.strip() for row in csv.reader([listed], skipinitialspace=True) for name in row
    )
    if not column:
        raise SettingsError(ORDER_ADVICE)
    return column, names


def parse_range(text: str) -> tuple[str, Span]:
    """`COL=LOW:HIGH`. Either end may be left open."""
    column, _, span = text.rpartition("=")
    try:
        low, high = span.split(":")
        ends = float(low or -math.inf), float(high or math.inf)
    except ValueError:
        raise SettingsError(RANGE_ADVICE) from None
    return column, ends


def _split(text: str) -> tuple[str, str]:
    """At the first `=` outside brackets, since REDCap's headings hold `(choice=Cough)`."""
    depth = 0
    for at, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if character == "=" and depth <= 0:
            return text[:at], text[at + 1 :]
    return "", ""
