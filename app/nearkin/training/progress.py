"""Telling the caller how far training has come."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Progress = Callable[[str, float], None]  # Takes the stage, and the share of it that is done.
Result = TypeVar("Result")


def no_progress(stage: str, share: float) -> None:
    """Shows nothing."""


def collect(results: Iterable[Result], count: int, stage: str, progress: Progress) -> list[Result]:
    """All `count` results, each reported as it comes."""
    collected: list[Result] = []
    progress(stage, 0)
    for result in results:
        collected.append(result)
        progress(stage, len(collected) / count)
    return collected
