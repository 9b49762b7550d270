"""The tables that the page sends: a file to score, and a pasted row."""

import re
from functools import partial

from fastapi import APIRouter, Request, Response
from msgspec import Struct

from nearkin.errors import TableError
from nearkin.model.answers import Answer, Answers
from nearkin.model.model import Model
from nearkin.model.replies import RefusedRow
from nearkin.schema.cells import cell_text
from nearkin.schema.kind import JsonValue
from nearkin.schema.names import NameIndex
from nearkin.server.api.batch import answer_batch
from nearkin.server.api.batch_input import BatchRequest, Block
from nearkin.server.api.dependencies import ServedModel, TheService
from nearkin.server.api.lean import StructResponse
from nearkin.server.api.media import CSV, XLSX, BodyType, body_type
from nearkin.server.api.options import query_options
from nearkin.server.observer import HEADERS
from nearkin.server.request_options import BatchOptions
from nearkin.tables.formats.archive import ZIP
from nearkin.tables.infer.subjects import names_a_subject
from nearkin.tables.layout.table import Table
from nearkin.tables.pasted import read_pasted

_PREVIEW_ROWS = 8
_OWN_COLUMNS = 2
_LONGEST_CELL = 80
_OPTION_ADVICE = re.compile(r"[;.] --.*")  # For the command line.

router = APIRouter(include_in_schema=False)


class PreviewRow(Struct):
    """`line` is its place in the file, as messages count it. `cells` are some of the user's own."""

    line: int
    cells: list[str]
    reply: Answer | RefusedRow


class Scored(Struct, kw_only=True):
    """A scored file with its summary, so that no row is answered, counted or audited twice."""

    version: str
    rows: int = 0
    warned: int = 0
    refused: int = 0
    unit: str = ""
    notes: list[str] = []
    drifted: list[str] = []
    columns: list[str] = []
    preview: list[PreviewRow] = []
    suffix: str = ""
    file: bytes = b""


class Pasted(Struct, kw_only=True):
    """What to put in each of the form's fields."""

    version: str
    values: dict[str, JsonValue]
    by_name: bool


@router.post("/models/{name}/score")
async def score(request: Request, service: TheService, model: ServedModel) -> Response:
    options = query_options(request, BatchOptions)
    charset = body_type(request.scope[HEADERS].get(b"content-type", b"")).charset

    def work(body: bytes) -> Response:
        is_workbook = body.startswith(ZIP)
        batch = BatchRequest(
            scope=request.scope,
            model=model,
            options=options,
            body_type=BodyType(is_table=True, charset=charset),
            reply_type=XLSX if is_workbook else CSV,
        )
        summary = _Summary(model)
        file = answer_batch(service, batch, body, summary.add).body
        return StructResponse(summary.finish(bytes(file), ".xlsx" if is_workbook else ".csv"))

    return await service.admission.run(request, work)


@router.post("/models/{name}/read")
async def read(request: Request, service: TheService, model: ServedModel) -> Response:
    values, by_name = await service.admission.run(request, partial(read_pasted, model.fitted))
    return StructResponse(Pasted(version=model.version, values=values, by_name=by_name))


class _Summary:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._scored = Scored(version=model.version)
        self._counts = model.drift_meter.no_counts()
        self._positions: list[int] = []

    def add(self, table: Table, block: Block, answers: Answers) -> None:
        scored = self._scored
        if not scored.rows:
            self._positions = _own_columns(table, self._model)
            scored.columns = [table.names[at] for at in self._positions]
            scored.unit = table.unit
            scored.notes = [_OPTION_ADVICE.sub(".", note) for note in table.notes]
        first = range(min(len(answers), _PREVIEW_ROWS - scored.rows))
        first_refused = sorted(answers.problems)[: max(0, _PREVIEW_ROWS - scored.refused)]
        if shown := sorted({*first, *first_refused}):
            replies = answers.replies()
            for row in shown:
                cells = [cell_text(block.given[at][row])[:_LONGEST_CELL] for at in self._positions]
                scored.preview.append(PreviewRow(int(block.lines[row]), cells, replies[row]))
        scored.rows += len(answers)
        scored.warned += len(answers.warnings)
        scored.refused += len(answers.problems)
        self._model.drift_meter.count(block.records, answers, self._counts)

    def finish(self, file: bytes, suffix: str) -> Scored:
        scored = self._scored
        if not scored.rows:
            raise TableError("The file has headings but no rows. Add a row for each case.")
        drift = self._model.drift_meter.judge(self._counts)
        scored.drifted = [each.feature for each in drift.features if each.drifted]
        scored.file = file
        scored.suffix = suffix
        return scored


def _own_columns(table: Table, model: Model) -> list[int]:
    """Those that best tell whose row it is: ids, then other columns that are no features."""
    index = NameIndex(table.names)
    features = set(index.find_all(model.schema.names).values())
    ids = index.find_all([model.provenance.id_column or ""]).values()
    targets = index.find_all([model.target.name]).values()

    def rank(at: int) -> tuple[bool, ...]:
        return at not in ids, at in features, not names_a_subject(table.names[at]), at in targets

    return sorted(sorted(range(len(table.names)), key=rank)[:_OWN_COLUMNS])
