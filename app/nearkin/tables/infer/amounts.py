"""The unit that a column's numbers are written with, and whether its limits are numbers."""

from collections import Counter
from collections.abc import Sequence

from nearkin.schema.amounts import SECONDS, Amount, split_amount, unit_key

_SECONDS_IN_A_DAY = 86_400
_MOST_BETWEEN = 3  # Plain numbers, beside limits that meet.
_MOST_UNITS = 3  # With more, these are words that follow numbers, as in addresses.
_FEWEST_AMONG_BARE = 3  # Different amounts with the unit. With fewer, `5more` would be 5.


def find_unit(texts: Sequence[str]) -> str:
    """The one unit of these different texts. Some may be bare numbers, or no numbers."""
    amounts = [amount for amount in map(split_amount, texts) if amount]
    units = Counter(amount.unit for amount in amounts if amount.unit)
    is_clock = _are_times_of_day(amounts) and not any("day" in text for text in texts)
    if len(set(map(unit_key, units))) != 1 or is_clock:
        return ""
    is_throughout = units.total() == len(texts) > 1
    is_usual = units.total() >= max(_FEWEST_AMONG_BARE, len(texts) / 2)
    return max(sorted(units), key=units.__getitem__) if is_throughout or is_usual else ""


def mixed_units(texts: Sequence[str]) -> list[str]:
    """The units of a column of amounts that has more than one."""
    amounts = [amount for amount in map(split_amount, texts) if amount]
    units = Counter(unit_key(amount.unit) for amount in amounts if amount.unit)
    are_amounts = len(amounts) > max(4, 0.9 * len(texts))
    # In codes such as 1a, 1b, 2a and 2b, the same few numbers come with every letter.
    numbers = {amount.number for amount in amounts}
    vary = len(numbers) > max(4, len(amounts) / 2, 2 * len(units))
    if not (are_amounts and vary and 1 < len(units) <= _MOST_UNITS):
        return []
    return sorted({amount.unit for amount in amounts if amount.unit})


def are_bands(texts: Sequence[str]) -> bool:
    """Whether limits are the names of groups, as `<50` and `>=50` are, and no measurements."""
    amounts = [amount for amount in map(split_amount, texts) if amount]
    below = {amount.number for amount in amounts if amount.side < 0}
    above = {amount.number for amount in amounts if amount.side > 0}
    plain = sum(not amount.side for amount in amounts)
    return bool(amounts) and plain <= (_MOST_BETWEEN if below & above else 0)


def _are_times_of_day(amounts: list[Amount]) -> bool:
    clock = [each.number for each in amounts if each.unit == SECONDS]
    return bool(clock) and all(isinstance(x, float) and x <= _SECONDS_IN_A_DAY for x in clock)
