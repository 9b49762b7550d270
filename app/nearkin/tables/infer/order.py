"""The order of some categories, where their names make it plain."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from nearkin.schema.cells import spelling_key

_FEWEST = 3  # Two categories are as far apart in any order.

# Each scale rises from comma to comma. A bar joins words for one step.
_SCALES = (
    "never|not at all, very rarely|almost never|hardly ever, rarely|seldom, yearly, "
    "occasionally, sometimes, monthly, weekly, often|frequently, very often, usually|mostly, "
    "daily|every day, almost always, always",
    "none|no|absent|normal, minimal|trace, slight, mild, moderate, marked, severe, very severe, "
    "extreme|critical",
    "none|no, very low|vlow, low, medium|med|mid|middle|moderate|normal|average|intermediate, "
    "high, very high|vhigh",
    "very small, small, medium|med, large|big, very large",
    "very poor|very bad, poor|bad, fair, average, good, very good|vgood, excellent",
    "strongly disagree, disagree, somewhat disagree, neutral|neither agree nor disagree, "
    "somewhat agree, agree, strongly agree",
    "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
    "underweight, normal|normal weight, overweight, obese",
    "-|neg|negative, trace|+/-|±, +, ++, +++, ++++",
    "first|1st, second|2nd, third|3rd, fourth|4th, fifth|5th",
)
_RANKS = [
    {word: rank for rank, step in enumerate(scale.split(", ")) for word in step.split("|")}
    for scale in _SCALES
]
_ROMAN = ["0", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]
_STAGE = re.compile(
    r"(?P<word>stage|grade|class|nyha|ecog|asa|p?[tng](?=\d))? ?"
    rf"(?P<number>\d|{'|'.join(_ROMAN)}) ?(?P<letter>[a-d]?)"
)
_NUMBER = r"-?(?:\d+(?:\.\d+)?|inf)"
_BAND = re.compile(
    r"(?P<below><=?|≤|under|below|less than|up to)?(?P<above>>=?|≥|over|above|more than)?"
    rf" ?[\[(]?\$?(?P<low>{_NUMBER})(?: ?(?:-|\u2013|to|,) ?\$?(?P<high>{_NUMBER}))?[\])]? ?"
    r"(?P<plus>\+)? ?(?P<unit>[^\d]{0,12})"
)
_OR_LESS = re.compile(r" ?(?:or|and) (?:less|under|younger|below)$")
_OR_MORE = re.compile(r" ?(?:\+|(?:or |and )?(?:more|over|older|above))$")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b(?![\])]))")


def plain_order(names: Sequence[str]) -> tuple[str, ...] | None:
    """The names from lowest to highest, if they are bands, stages or the words of a scale."""
    if len(names) < _FEWEST:
        return None
    keys = [spelling_key(name.replace("_", " ")) for name in names]
    for ranking in _as_bands, _as_stages, _as_scale:
        ranks = ranking(keys)
        if ranks and len(set(ranks)) == len(names):
            return tuple(name for _, name in sorted(zip(ranks, names, strict=True)))
    return None


def _as_scale(keys: list[str]) -> list[Any] | None:
    scale = next((ranks for ranks in _RANKS if ranks.keys() >= set(keys)), None)
    return [scale[key] for key in keys] if scale else None


def _as_stages(keys: list[str]) -> list[Any] | None:
    """Such as I, IIa and IIb, or grade 1 and grade 2. Bare digits may be mere codes."""
    matches = [match for match in map(_STAGE.fullmatch, keys) if match]
    words = {match["word"] for match in matches}
    numbers = [match["number"] for match in matches]
    may_be_letters = words == {None} and "ii" not in numbers
    if len(matches) < len(keys) or len(words) > 1 or may_be_letters:
        return None
    ranks = [int(number) if number.isdigit() else _ROMAN.index(number) for number in numbers]
    return list(zip(ranks, (match["letter"] for match in matches), strict=True))


def _as_bands(keys: list[str]) -> list[Any] | None:
    """Such as <20, 20-39 and 40+, which must not overlap."""
    spans = []
    units = set()
    for key in keys:
        key, or_less = _OR_LESS.subn("", _THOUSANDS.sub("", key))
        key, or_more = _OR_MORE.subn("", key)
        match = _BAND.fullmatch(key)
        if match is None:
            return None
        low = float(match["low"])
        high = float(match["high"] or low)
        is_open_below = match["below"] or or_less
        is_open_above = match["above"] or match["plus"] or or_more
        spans.append((-math.inf if is_open_below else low, math.inf if is_open_above else high))
        units.add(match["unit"].strip().removesuffix("s"))
    are_apart = all(high <= next_low for (_, high), (next_low, _) in pairwise(sorted(spans)))
    is_any_wide = any(low < high for low, high in spans)
    are_bands = is_any_wide and all(low <= high for low, high in spans)
    return spans if are_apart and are_bands and len(units - {""}) <= 1 else None
