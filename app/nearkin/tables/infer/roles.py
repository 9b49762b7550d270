"""The column options of `nearkin train`, resolved against a table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import get_args

from nearkin.errors import SettingsError, TableError, did_you_mean, listing, shorten
from nearkin.schema.cells import cell_text, spelling_key
from nearkin.schema.feature import Task
from nearkin.schema.kind import Span
from nearkin.schema.names import NameIndex, name_key
from nearkin.schema.notation import is_number
from nearkin.tables.infer.holdout import HoldoutRule
from nearkin.tables.layout.header import are_numbered, looks_like_data, row_text
from nearkin.tables.layout.table import Table

ORDER_ADVICE = "--ordered needs a column and its different categories, as in stage=I,II,III."
RANGE_ADVICE = "--range needs a column, a low end and a higher one, as in age=0:120."


@dataclass(frozen=True, kw_only=True)
class Roles:
    """What the user said about columns, by name."""

    target: str | None = None
    id: str | None = None
    group: str | None = None
    find_group: bool = True  # Where `group` names none.
    holdout: HoldoutRule | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    ordered: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    ranges: Mapping[str, Span] = field(default_factory=dict)
    task: Task | None = None

    def __post_init__(self) -> None:
        if self.task not in (None, *get_args(Task)):
            raise SettingsError("task must be classification or regression.")
        for order in self.ordered.values():
            if not all(order) or not 2 <= len(order) == len(set(order)):
                raise SettingsError(ORDER_ADVICE)
            if len(set(map(spelling_key, order))) < len(order):
                raise SettingsError(
                    "Case and spacing do not tell categories apart, so --ordered has one twice. "
                    "Rename them in the table, as in 0, 1 and 2 for aa, Aa and AA."
                )
        if not all(low < high for low, high in self.ranges.values()):
            raise SettingsError(RANGE_ADVICE)


@dataclass(frozen=True, kw_only=True)
class Positions:
    """The same, by position in the table."""

    target: int
    id: int | None
    group: int | None
    holdout: int | None
    ignore: set[int]
    categorical: set[int]
    numeric: set[int]
    orders: dict[int, tuple[str, ...]]
    ranges: dict[int, Span]

    @property
    def kept(self) -> set[int]:
        """Those that the user gave a kind, and so wants as features."""
        return {*self.categorical, *self.numeric, *self.orders, *self.ranges}


def locate(table: Table, roles: Roles) -> Positions:
    if not table.sample:
        raise TableError("The table has a header but no rows. Add a row for each record.")
    # The messages below list the names, and without a header those are someone's values.
    _require_header(table, roles.target)
    if len(table.names) == 1:
        raise TableError(
            "The table has one column, and needs a target and a feature. "
            "Separate columns with commas, semicolons, tabs, | or spaces."
        )
    if roles.group is not None and not roles.find_group:
        raise TableError("--group and --no-group contradict each other. Leave one out.")
    named = [name for name in table.names if name]
    columns = f"The columns are {listing(named)}."
    if roles.target is None:
        raise TableError(f"Name the column to predict with --target. {columns}")
    index = NameIndex(table.names)

    def find(option: str, name: str) -> int:
        position = index.find(name)
        if position is not None:
            return position
        NameIndex(table.headings).find(name)  # Refuses a heading that is repeated.
        hint = did_you_mean(name, named)
        if table.has_header and are_numbered([name]):
            hint += " If the file has no header, pass --no-header."
        raise TableError(f"There is no column '{shorten(name)}' for {option}.{hint} {columns}")

    positions = Positions(
        target=find("--target", roles.target),
        id=None if roles.id is None else find("--id", roles.id),
        group=None if roles.group is None else find("--group", roles.group),
        holdout=None if roles.holdout is None else find("--holdout", roles.holdout.column),
        ignore={find("--ignore", name) for name in roles.ignore},
        categorical={find("--categorical", name) for name in roles.categorical},
        numeric={find("--numeric", name) for name in roles.numeric},
        orders={find("--ordered", name): order for name, order in roles.ordered.items()},
        ranges={find("--range", name): span for name, span in roles.ranges.items()},
    )
    as_numbers = {*positions.numeric, *positions.ranges}
    for at in positions.kept:
        if (at in as_numbers) + (at in positions.categorical) + (at in positions.orders) > 1:
            raise TableError(
                f"'{shorten(table.names[at])}' was given two kinds. Keep one of --categorical, "
                "--ordered, and --numeric or --range."
            )
    if positions.target in (*positions.orders, *positions.ranges):
        raise TableError("--ordered and --range are for features, and not for the target.")
    if positions.target in (positions.id, positions.group, positions.holdout, *positions.ignore):
        raise TableError(
            f"'{shorten(roles.target)}' is the target, so it cannot be given to --id, --group, "
            "--holdout or --ignore."
        )
    return positions


def _require_header(table: Table, target: str | None) -> None:
    names = table.headings
    is_counting = names == list(map(str, range(len(names))))  # As pandas writes an array.
    if not table.has_header or is_counting or table.source.names:
        return
    body = [row for row in table.sample if row_text(row) != names]
    if not looks_like_data(names, body):
        return
    # Years or wavelengths can head the features, if the target's heading is found nowhere below.
    key = name_key(target or "")
    for position, name in enumerate(names):
        is_target = key and name_key(name) == key and not is_number(name)
        if is_target and all(name_key(cell_text(row[position])) != key for row in body):
            return
    last = f"c{len(names)}"
    raise TableError(
        f"The first {table.unit} looks like data, not column names. If the file has no header, "
        f"pass --no-header: the columns become c1 to {last}, as in --target {last}."
    )
