"""Training, scoring and changing models from Python, through what the command line uses."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from nearkin.artifact import load, version_of
from nearkin.artifact.folder import model_path, name_for
from nearkin.artifact.versions import Versions
from nearkin.errors import SettingsError, listing
from nearkin.metric.encoder import Distance
from nearkin.model.model import Model
from nearkin.model.options import PredictOptions
from nearkin.model.voting import Weighting
from nearkin.parallel import workers
from nearkin.schema.feature import Task
from nearkin.schema.frames import (
    DataFrame,
    as_array,
    column_names,
    declared_order,
    is_categorical,
    is_frame,
)
from nearkin.schema.names import name_key
from nearkin.scoring.drift import drift_of_file
from nearkin.scoring.evaluate import evaluate_file, evaluation_document
from nearkin.scoring.job import Job
from nearkin.tables.dataset import load_dataset
from nearkin.tables.infer.holdout import HoldoutRule
from nearkin.tables.infer.roles import Roles
from nearkin.tables.reader import ReadOptions
from nearkin.training.config import TrainingConfig
from nearkin.training.holdout import train_with_holdout
from nearkin.updating.update import Update, update_model

Table = DataFrame | str | os.PathLike[str]
Names = str | Iterable[str]


def train(
    source: Table = "wisconsin",
    target: str | None = None,
    *,
    id: str | None = None,
    group: str | None = None,
    no_group: bool = False,
    holdout: str | None = None,
    ignore: Names = (),
    categorical: Names = (),
    numeric: Names = (),
    ordered: Mapping[str, Sequence[Any]] | None = None,
    range: Mapping[str, tuple[float | None, float | None]] | None = None,
    task: Task | None = None,
    positive: object = None,
    sensitivity: float | None = None,
    cost: float | None = None,
    k: int | None = None,
    distance: Distance | None = None,
    weights: Weighting | None = None,
    pca: int | None = None,
    no_scale: bool = False,
    coverage: float | None = None,
    seed: int = 0,
    jobs: int = -1,
    name: str | None = None,
    **reading: Any,
) -> Model:
    """Train a model as `nearkin train` does. The same table and options give the same version.

    Parameters
    ----------
    source : data frame, str or path
        A table, or the name of a bundled data set. A frame is read like a file.
    target : str
        The column to predict.
    ordered : dict, optional
        By column, its categories from lowest to highest.
    range : dict, optional
        By column, its low and its high end.
    **reading
        `no_header`, `sheet`, `encoding`, `missing`, `decimal` and `all_rows`.

    Every other parameter is the command's option of that name.

    Returns
    -------
    Model
        What training inferred is in its `provenance.notes` and `provenance.left_out`.

    Raises
    ------
    NearkinError
        If the table or the options cannot make a model.
    """
    if name is not None:
        model_path(Path(), name)  # Refuses a name that no file could have.
    roles = Roles(
        target=_text(target),
        id=_text(id),
        group=_text(group),
        find_group=not no_group,
        holdout=None if holdout is None else HoldoutRule.parse(holdout),
        ignore=_texts(ignore),
        categorical=_texts(categorical),
        numeric=_texts(numeric),
        ordered={str(column): _texts(order) for column, order in (ordered or {}).items()},
        ranges={str(column): _span(*ends) for column, ends in (range or {}).items()},
        task=task,
    )
    config = TrainingConfig(
        ks=() if k is None else (k,),
        distances=(distance,) if distance else (),
        weightings=(weights,) if weights else (),
        scale=not no_scale,
        pca=pca,
        seed=seed,
        coverage=coverage,
        positive=_text(positive),
        sensitivity=sensitivity,
        cost=cost,
    )
    table = _frame_or_path(source)
    if isinstance(table, Path):
        name = name or name_for(str(table))
        # As it was typed, since `./wdbc` is a file and `wdbc` is not.
        dataset = load_dataset(str(source), _read_options(**reading), roles)
    else:
        dataset = load_dataset(table, _read_options(**reading), _with_declared(table, roles))
    with workers(jobs) as pool:
        fitted = train_with_holdout(dataset, config, pool)
    return Model(fitted, name or "model", version_of(fitted))


def update(
    path: str | os.PathLike[str],
    *,
    add: Table | None = None,
    forget: Any = (),
    id: str | None = None,
    extrapolate: bool = False,
    force: bool = False,
    jobs: int = -1,
    **reading: Any,
) -> Model:
    """Change a model's file as `nearkin update` does, and return the model that it then holds.

    Parameters
    ----------
    path : str or path
        The model's file.
    add : data frame, str or path, optional
        Labelled rows. Those that the model already has are skipped.
    forget : str or list of str
        Ids whose rows are erased. Every kept version is deleted too.

    Every other parameter is the command's option of that name.

    Raises
    ------
    NearkinError
        If an id is unknown, or a row cannot be added. Nothing is changed then.
    """
    change = Update(
        add=None if add is None else _frame_or_path(add),
        forget=_texts(forget),
        id_column=_text(id),
        read_options=_read_options(**reading),
        extrapolate=extrapolate,
        force=force,
    )
    with workers(jobs) as pool:
        update_model(Path(path), change, pool)
    return load(path)


def rollback(path: str | os.PathLike[str], *, to: str | None = None) -> Model:
    """Put back an earlier version of a model's file as `nearkin rollback` does, and return it."""
    Versions(Path(path)).roll_back(to)
    return load(path)


def save_model(model: Model, path: str | os.PathLike[str], force: bool) -> None:
    Versions(Path(path)).save(model.fitted, force=force)


def evaluate_model(
    model: Model,
    table: Table,
    by: str | None,
    returning: bool,
    options: PredictOptions,
    **reading: Any,
) -> dict[str, Any]:
    with _job(model, table, options, reading) as job:
        evaluation = evaluate_file(job, _text(by), returning=returning)
    return evaluation_document(model, evaluation)


def model_drift(model: Model, table: Table, **reading: Any) -> dict[str, Any]:
    with _job(model, table, PredictOptions(), reading) as job:
        return dict(msgspec.to_builtins(drift_of_file(job)[0]))


@contextmanager
def _job(
    model: Model, table: Table, options: PredictOptions, reading: dict[str, Any]
) -> Iterator[Job]:
    with workers() as pool:
        yield Job(
            model=model,
            file=_frame_or_path(table),
            read_options=_read_options(**reading),
            options=options,
            workers=pool,
        )


def _read_options(
    *,
    no_header: bool = False,
    sheet: str | int | None = None,
    encoding: str | None = None,
    missing: Any = (),
    decimal: Literal[".", ","] | None = None,
    all_rows: bool = False,
    **unknown: Any,
) -> ReadOptions:
    if unknown:
        raise SettingsError(f"There is no option {listing(unknown)}.")
    return ReadOptions(
        header=not no_header,
        sheet=_text(sheet),
        encoding=encoding,
        missing=_texts(missing),
        decimal=decimal,
        all_rows=all_rows,
    )


def _with_declared(frame: DataFrame, roles: Roles) -> Roles:
    """A frame can say that a column is ordered, or that its numbers are categories."""
    taken = {roles.target, roles.id, roles.group, *roles.ignore, *roles.categorical}
    taken |= {*roles.numeric, *roles.ordered, *roles.ranges}
    keys = {name_key(name) for name in taken if name}
    orders = dict(roles.ordered)
    codes = list(roles.categorical)
    for key in column_names(frame):
        is_repeated = is_frame(frame[key])  # The reader refuses that.
        if is_repeated or name_key(str(key)) in keys:
            continue
        order = declared_order(frame[key])
        if order and len(order) > 2:
            orders[str(key)] = order
        elif is_categorical(frame[key]) and as_array(frame[key]).dtype.kind in "iuf":
            codes.append(str(key))
    return replace(roles, ordered=orders, categorical=tuple(codes))


def _frame_or_path(table: object) -> DataFrame | Path:
    if is_frame(table):
        return table
    if isinstance(table, str | os.PathLike):
        return Path(table)
    raise SettingsError("Give a data frame, or the path of a file.")


def _span(low: float | None, high: float | None) -> tuple[float, float]:
    return -math.inf if low is None else float(low), math.inf if high is None else float(high)


def _text(given: object) -> str | None:
    return None if given is None else str(given)


def _texts(given: Any) -> tuple[str, ...]:
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    return (str(given),) if is_one else tuple(map(str, given))
