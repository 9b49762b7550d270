"""The values of `--ordered` and `--range`."""

import csv
import math

from nearkin.errors import SettingsError, shorten
from nearkin.schema.cells import spelling_key
from nearkin.schema.kind import Span


def parse_order(text: str) -> tuple[str, tuple[str, ...]]:
    """`COL=a,b,c`. A name with a comma goes in double quotes."""
    column, listed = _split(text)
    names = tuple(
        name.strip() for row in csv.reader([listed], skipinitialspace=True) for name in row
    )
    if not column or not all(names) or not 2 <= len(names) == len(set(map(spelling_key, names))):
        raise SettingsError(
            "--ordered needs a column and its different categories, lowest first, as in "
            f"stage=I,II,III, not '{shorten(text)}'."
        )
    return column, names


def parse_range(text: str) -> tuple[str, Span]:
    """`COL=LOW:HIGH`. Either end may be left open."""
    column, _, span = text.rpartition("=")
    try:
        low, high = span.split(":")
        ends = float(low or -math.inf), float(high or math.inf)
    except ValueError:
        ends = math.nan, math.nan
    if not (column and ends[0] < ends[1]):
        raise SettingsError(
            "--range needs a column, a low end and a higher one, as in age=0:120, "
            f"not '{shorten(text)}'."
        )
    return column, ends


def _split(text: str) -> tuple[str, str]:
    """At the first `=` outside brackets, since REDCap's headings hold `(choice=Cough)`."""
    depth = 0
    for at, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if character == "=" and depth <= 0:
            return text[:at], text[at + 1 :]
    return "", ""
