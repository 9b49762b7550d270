"""What may be written around a number: a detection limit, and a unit."""

import re
from typing import NamedTuple

from nearkin.schema.notation import bare, is_number

SECONDS = "s"  # The unit of every duration.

_AMOUNT = re.compile(
    r"(?P<limit>[<>]=?|[≤≥])?\s*(?P<sign>[+-]?)(?P<currency>[$€£¥₹])?\s*"
    r"(?P<digits>[+-]?[\d.,](?:[\d.,'\u2019\s]*\d)?(?:[eE][+-]?\d+)?)\s*(?P<plus>\+)?\s*"
    r"(?P<unit>(?:[%‰$€£¥₹°/]|[^\W\d_])[\w/%°^*.]{0,15})?"
)
_DURATION = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
# The rest of 120/80, of 09JAN20 or of ward 3A is no unit.
_CODE_OR_DATE = re.compile(r"/\d.*|[^/]*\d\d[^/]*|[abAB]")
_LONGEST = 100  # Characters.
_SECONDS_IN = 86_400, 3600, 60, 1


class Amount(NamedTuple):
    """Such as `<0.5`, `75+`, `$1,200` or `5 kg`."""

    number: str | float  # Text is yet to be read in its source's notation.
    unit: str = ""
    side: int = 0  # -1 for below the number, and 1 for above.


def split_amount(text: str) -> Amount | None:
    """None if it is no number, with or without those."""
    text = bare(text)
    if len(text) > _LONGEST:
        return None
    if duration := _DURATION.fullmatch(text):
        parts = zip(duration.groups("0"), _SECONDS_IN, strict=True)
        return Amount(sum(float(part) * seconds for part, seconds in parts), SECONDS)
    match = _AMOUNT.fullmatch(text)
    if match is None or (match["currency"] and match["unit"]):
        return None
    number = match["sign"] + match["digits"]
    if not is_number(number) or _CODE_OR_DATE.fullmatch(match["unit"] or ""):
        return None
    side = 1 if match["plus"] or match["limit"] else 0
    if match["limit"] in ("<", "<=", "≤"):
        side = -1
    return Amount(number, match["currency"] or match["unit"] or "", side)


def unit_key(unit: str) -> str:
    """Spellings with one key are one unit. Case folding also joins the two signs for micro."""
    key = unit.casefold().removesuffix(".")
    return key.removesuffix("s") if len(key) > 2 else key  # `lbs` is a plural, and `ms` is not.
