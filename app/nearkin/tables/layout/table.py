"""A source's rows under their header, in chunks."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

from nearkin.arrays import Ints
from nearkin.errors import TableError, counted
from nearkin.schema.notation import Notation, Separators, is_number
from nearkin.tables.formats.source import (
    CHUNK_CELLS,
    Batch,
    Row,
    Source,
    Stated,
    check_width,
    joined,
    rows_per_chunk,
)
from nearkin.tables.layout import asides
from nearkin.tables.layout.chunk import Chunk, tidy
from nearkin.tables.layout.header import (
    SEARCHED_ROWS,
    Expected,
    Layout,
    filled_width,
    find_layout,
    row_text,
)
from nearkin.tables.layout.separators import find_separators, stated_separators

_SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 1_000_000
_LAST_ROWS = asides.MOST_AT_END + asides.COMPARED_ROWS


class Table:
    """Named columns, whose rows can be read once. A repeated heading's `names` are numbered."""

    def __init__(
        self,
        source: Source,
        expected: Expected,
        *,
        header: bool,
        missing_tokens: Sequence[str],
        decimal: str | None,
        all_rows: bool,
    ) -> None:
        self.all_rows = all_rows
        self.source = source
        self._last_line = 0
        self._skipped: Counter[str] = Counter()
        self.missing_tokens = tuple(missing_tokens)
        self.stated_separators = stated_separators(decimal) if decimal else None
        self.unit = "row" if source.is_grid else "line"  # What a message calls a row's place.

        rows, lines = _first_rows(source)
        self._layout, start = self._find_start(rows, expected, header)
        self.headings = self._layout.headings
        self.names = _numbered_if_repeated(self.headings)
        self.has_header = self._layout.header_rows > 0
        check_width(len(self.names))

        self._unread = Batch(rows[start:], lines[start:])
        stop = start + min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(self.names))
        self.sample = self._tidy(rows[start:stop], lines[start:stop]).rows
        is_found = self.has_header and not source.names and not all_rows
        self._more_headings = asides.count_headings(self.sample) if is_found else 0

    @property
    def progress(self) -> float:
        """How much has been read, from 0 to 1."""
        source = self.source
        share = source.progress() if source.progress else self._last_line / max(1, source.height)
        return min(1.0, share)

    @property
    def notes(self) -> list[str]:
        """All that was inferred of the rows, once they have been read."""
        skipped = self._skipped.items()
        more = [skipped_note(count, self.unit, what) for what, count in skipped]
        return [*self.source.notes, *more]

    @cached_property
    def separators(self) -> list[Separators]:
        """By column, as its own first rows show them."""
        if self.stated_separators:
            return [self.stated_separators] * len(self.names)
        return find_separators(self.sample, len(self.names), self.source.dialect.delimiter)

    def stated(self, position: int) -> Stated:
        return self.source.stated.get(position, Stated())

    def notation(self, position: int) -> Notation:
        """How one column is written."""
        labels = self.stated(position).labels
        return Notation(self.missing_tokens, self.separators[position], labels)

    def chunks(self, most_rows: int = CHUNK_CELLS) -> Iterator[Chunk]:
        """Every row below the header, with those that are no records marked."""
        headings = self._more_headings
        for batch, closing in self._batches(min(most_rows, rows_per_chunk(len(self.names)))):
            chunk = self._tidy(*batch)
            chunk.asides = dict.fromkeys(range(min(headings, len(chunk))), asides.HEADINGS)
            headings -= len(chunk.asides)
            chunk.asides |= dict.fromkeys(self._repeats_of_header(chunk), asides.REPEATED_HEADER)
            if closing:
                chunk.asides = dict(enumerate(closing))
            if chunk:
                self._last_line = int(chunk.lines[-1])
                yield chunk

    def record_chunks(
        self, confirm: Callable[[Chunk], dict[int, str]] | None = None, most_rows: int = CHUNK_CELLS
    ) -> Iterator[Chunk]:
        """The records alone. The other rows go into the `notes`, if `confirm` agrees."""
        for chunk in self.chunks(most_rows):
            if confirm and chunk.asides:
                chunk.asides = confirm(chunk)
            self._skipped.update(chunk.asides.values())
            if records := chunk.without_asides():
                yield records

    def _batches(self, size: int) -> Iterator[tuple[Batch, list[str]]]:
        """Each is a chunk's worth. The last is what follows the records, and says what that is."""
        first, self._unread = self._unread, joined([])
        held = joined([])  # Until it is known whether the table ends there.
        for batch in chain([first], self.source.batches):
            rows, lines = joined([held, batch])
            cut = _start_of_last_rows(rows) if len(rows) > size + _LAST_ROWS else 0
            held = Batch(rows[cut:], lines[cut:])
            yield from ((part, []) for part in _parts(rows[:cut], lines[:cut], size))
        end, closing = len(held.rows), list[str]()
        if not (self.source.names or self.all_rows):
            end, closing = _end_of_records(held.rows, len(self.names))
        yield from ((part, []) for part in _parts(held.rows[:end], held.lines[:end], size))
        yield Batch(held.rows[end:], held.lines[end:]), closing

    def _find_start(self, rows: list[Row], expected: Expected, header: bool) -> tuple[Layout, int]:
        """The layout, and the position of the first row below the header."""
        if names := self.source.names:
            return Layout(headings=names, titles=0, header_rows=1, usual_length=len(names)), 0
        positions = list(islice(_not_blank(rows), SEARCHED_ROWS))
        if not positions:
            raise TableError(
                "The table is empty. It needs a header line and a line for each record."
            )
        top = [rows[at] for at in positions]
        check_width(max(map(filled_width, top)))
        layout = find_layout(
            top, expected, header=header, is_grid=self.source.is_grid, may_join=not self.all_rows
        )
        if layout.titles:
            note = f"Skipped {counted(layout.titles, self.unit)} above the table."
            self.source.notes.append(note)
        if not layout.header_rows:
            return layout, positions[layout.titles]
        if layout.header_rows > 1:
            self.source.notes.append(
                f"Joined the header's two {self.unit}s. --all-rows reads the second as a record."
            )
        return layout, positions[layout.titles + layout.header_rows - 1] + 1

    def _tidy(self, rows: list[Row], lines: Ints) -> Chunk:
        if self.source.names:  # There a row of gaps is a record, and not a blank line.
            return Chunk(rows, lines)
        return tidy(rows, lines, self._layout, self.source.dialect.delimiter)

    def _repeats_of_header(self, chunk: Chunk) -> list[int]:
        header = self.headings
        at = next((at for at, name in enumerate(header) if name and not is_number(name)), None)
        if self.all_rows or not (chunk and self.has_header):
            return []
        if at is None or header[at] not in chunk.columns[at]:
            return []
        return [place for place, row in enumerate(chunk.rows) if row_text(row) == header]


def skipped_note(count: int, unit: str, what: str) -> str:
    return f"Skipped {counted(count, unit)} with {what}. --all-rows reads every {unit} as a record."


def _first_rows(source: Source) -> Batch:
    """Enough rows for the header and the sample, after any batches that are wholly blank."""
    batches: list[Batch] = []
    rows = 0
    for batch in source.batches:
        if rows or any(map(filled_width, batch.rows)):
            batches.append(batch)
            rows += len(batch.rows)
        if rows >= _SAMPLE_ROWS or rows * len(batch.rows[-1]) > _SAMPLE_CELLS:
            break
    return joined(batches)


def _not_blank(rows: list[Row]) -> Iterator[int]:
    return (at for at, row in enumerate(rows) if filled_width(row))


def _start_of_last_rows(rows: list[Row]) -> int:
    """Blank ones do not count, up to a point, since a sheet may end in many."""
    last = rows[-_SAMPLE_ROWS:][::-1]
    furthest = max(islice(_not_blank(last), _LAST_ROWS), default=0)
    return len(rows) - 1 - furthest


def _end_of_records(rows: list[Row], width: int) -> tuple[int, list[str]]:
    start = _start_of_last_rows(rows) if rows else 0
    positions = [start + at for at in _not_blank(rows[start:])]
    closing = asides.closing_rows([rows[at] for at in positions], width)
    return positions[-len(closing)] if closing else len(rows), closing


def _parts(rows: list[Row], lines: Ints, size: int) -> Iterator[Batch]:
    for start in range(0, len(rows), size):
        yield Batch(rows[start : start + size], lines[start : start + size])


def _numbered_if_repeated(headings: list[str]) -> list[str]:
    counts = Counter(filter(None, headings))
    so_far: Counter[str] = Counter()
    names = []
    for heading in headings:
        so_far[heading] += 1
        names.append(f"{heading} ({so_far[heading]})" if counts[heading] > 1 else heading)
    return names
