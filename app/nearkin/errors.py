"""What nearkin raises for a user's mistake. Each message gives the cause and the way out.

NearkinError
    TableError       a file or CSV body that cannot be read as a table
    TrainingError    data or options that cannot make a model
    ArtifactError    a model file that cannot be opened or saved
    RecordError      a record that cannot be answered
    LimitError       a request that is larger than allowed
    SettingsError    an option or setting that cannot be used
"""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from msgspec import Struct

MAX_NAME_SHOWN = 80


class Problem(Struct, frozen=True):
    """Why a request or record was refused. It never holds a value that was sent."""

    loc: tuple[str | int, ...]
    msg: str
    type: str


class NearkinError(ValueError):
    """Base of all nearkin errors."""


class TableError(NearkinError):
    pass


class TrainingError(NearkinError):
    pass


class ArtifactError(NearkinError):
    pass


class LimitError(NearkinError):
    pass


class SettingsError(NearkinError):
    pass


class RecordError(NearkinError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return describe(self.problems)


def describe(problems: Iterable[Problem]) -> str:
    """Problems on one line, for places that take plain text."""
    return "; ".join(f"{'.'.join(map(str, p.loc))}: {p.msg}" if p.loc else p.msg for p in problems)


def shorten(name: str) -> str:
    """A name that a client chose, made safe to repeat in a message."""
    return name[:MAX_NAME_SHOWN].encode(errors="replace").decode()


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append, or nothing when no known name is close."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(shorten(name).casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[close[0]]}'?" if close else ""
