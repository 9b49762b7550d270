"""What nearkin tells a user about a mistake. Each message gives the cause and the way out."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Literal

from msgspec import Struct

_LONGEST_NAME_SHOWN = 80

WarningCode = Literal[
    "imputed",
    "unseen_category",
    "outside_training_range",
    "extrapolated",
    "far_from_training",
    "level_vote",
]


class Problem(Struct, frozen=True):
    """Why a request or record was refused. It never holds a value that was sent."""

    loc: tuple[str | int, ...]
    msg: str
    type: str

    def under(self, *outer: str | int) -> "Problem":
        """The same problem, located within something larger."""
        return Problem((*outer, *self.loc), self.msg, self.type)


class RecordWarning(Struct, frozen=True, cache_hash=True):
    """A reason to read an answer with care."""

    code: WarningCode
    feature: str | None
    message: str


class NearkinError(ValueError):
    """The base of all errors that nearkin raises for a user's mistake."""


class TableError(NearkinError):
    """A file, CSV body or data frame that cannot be read as a table."""


class EncodingError(TableError):
    """Bytes that are not text in the encoding that was tried."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.cause} For text in another encoding, name it, as in --encoding cp1252."


class NotInstalledError(TableError):
    """A table whose format needs an optional library."""


class TrainingError(NearkinError):
    """Data or options that cannot make a model."""


class ThresholdError(TrainingError):
    """Data that cannot give the operating point that was asked for."""


class ArtifactError(NearkinError):
    """A model file that is absent, damaged, foreign or too new."""


class LimitError(NearkinError):
    """A request that is larger than allowed."""


class SettingsError(NearkinError):
    """An option or setting that cannot be used."""


class RecordError(NearkinError):
    """A record that cannot be answered.

    Attributes
    ----------
    problems : list of Problem
        Each has `loc`, which names the feature, `msg` and `type`.
    """

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return describe(self.problems)


def describe(problems: Iterable[Problem]) -> str:
    """Problems on one line, for places that take plain text."""
    parts = []
    for problem in problems:
        place = ".".join(map(str, problem.loc))
        is_said = not place or problem.msg.startswith(f"{place} ")
        parts.append(problem.msg if is_said else f"{place}: {problem.msg}")
    return "; ".join(parts)


def shorten(name: str) -> str:
    """A name that a client chose, made safe to repeat in a message."""
    return name[:_LONGEST_NAME_SHOWN].encode(errors="replace").decode()


def listing(names: Iterable[str], most: int = 40) -> str:
    """Names in quotes, and a count of those beyond `most`."""
    quoted = [f"'{shorten(name)}'" for name in names]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append, or nothing when no known name is close."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(shorten(name).casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[close[0]]}'?" if close else ""
