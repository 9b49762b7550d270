"""A file, or the name of a bundled data set, to labelled records to train on."""

import os
from dataclasses import replace
from pathlib import Path

from nearkin.errors import TableError, did_you_mean, listing
from nearkin.schema.dataset import Dataset
from nearkin.schema.frames import DataFrame
from nearkin.tables.bundled import BUNDLED, load_bundled
from nearkin.tables.infer.builder import build_dataset
from nearkin.tables.infer.roles import Roles
from nearkin.tables.layout.header import Expected
from nearkin.tables.reader import STANDARD_INPUT, ReadOptions, open_table


def load_dataset(source: str | DataFrame, options: ReadOptions, roles: Roles) -> Dataset:
    if not isinstance(source, str):
        return _read(source, "a data frame", options, roles)
    if source in BUNDLED:
        return load_bundled(source, options, roles)
    path = Path(source)
    is_bare_word = source.isalnum() and len(source) < 100
    if is_bare_word and not path.exists():
        raise TableError(
            f"There is no file or bundled data set '{source}'.{did_you_mean(source, BUNDLED)} "
            f"The bundled ones are {listing(BUNDLED)}."
        )
    return _read(path, _shown_name(path), options, roles)


def _read(origin: Path | DataFrame, name: str, options: ReadOptions, roles: Roles) -> Dataset:
    with open_table(origin, options, Expected(target=roles.target)) as table:
        dataset = build_dataset(table, roles)
    return replace(dataset, provenance=replace(dataset.provenance, source=name))


def _shown_name(path: Path) -> str:
    """As text that can be stored, whatever bytes the file's name has."""
    if path == STANDARD_INPUT:
        return "standard input"
    return os.fsencode(path.name).decode(errors="replace")
