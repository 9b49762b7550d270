"""What `nearkin predict`, `evaluate` and `drift` share."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from nearkin.errors import RecordWarning, TableError, describe
from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.model.options import PredictOptions
from nearkin.parallel import Workers
from nearkin.schema.frames import DataFrame
from nearkin.tables.layout.chunk import Chunk
from nearkin.tables.layout.table import Table
from nearkin.tables.reader import ReadOptions

_PROBLEMS_SHOWN = 3


@dataclass(frozen=True, kw_only=True)
class Job:
    """A model, a file, and how to run one over the other."""

    model: Model
    file: Path | DataFrame
    read_options: ReadOptions
    options: PredictOptions
    workers: Workers
    progress: Callable[[float], None] = lambda share: None
    explains: bool = False


@dataclass
class Tally:
    """What became of a file's rows."""

    notes: list[str]
    rows: int = 0
    warned: int = 0
    refused: int = 0
    without_target: int = 0
    in_training: int = 0  # Rows that the model was trained on.
    returning: int = 0  # Other rows of their subjects, which were not scored.
    first_refusal: str = ""
    warnings: Counter[RecordWarning] = field(default_factory=Counter)

    def add(self, answers: Answers) -> None:
        if answers.problems and not self.refused:
            row = min(answers.problems)
            reasons = describe(answers.problems[row][:_PROBLEMS_SHOWN])
            self.first_refusal = f"record {self.rows + row + 1:,}: {reasons}"
        self.rows += len(answers)
        self.warned += len(answers.warnings)
        self.warnings.update(chain.from_iterable(answers.warnings.values()))
        self.refused += len(answers.problems)

    def require_an_answer(self) -> None:
        if not self.rows:
            raise TableError("The table has a header but no rows. Add a row for each record.")
        if self.refused == self.rows:
            raise TableError(f"No row could be answered. The first was {self.first_refusal}")


def reported(chunks: Iterator[Chunk], table: Table, job: Job) -> Iterator[Chunk]:
    for chunk in chunks:
        yield chunk
        job.progress(table.progress)
