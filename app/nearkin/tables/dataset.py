"""A file, or the name of a bundled data set, to labelled records to train on."""

from dataclasses import replace
from pathlib import Path

from nearkin.errors import TableError, did_you_mean
from nearkin.schema.feature import Dataset
from nearkin.schema.names import listing
from nearkin.tables.bundled import BUNDLED, load_bundled
from nearkin.tables.infer.builder import read_dataset
from nearkin.tables.infer.roles import Roles
from nearkin.tables.reader import ReadOptions, open_table

__all__ = ["Roles", "load_dataset"]


def load_dataset(source: str, read: ReadOptions, roles: Roles) -> Dataset:
    if source in BUNDLED:
        return load_bundled(source, read, roles)
    path = Path(source)
    if source.isalnum() and len(source) < 100 and not path.exists():
        raise TableError(
            f"There is no file or bundled data set '{source}'.{did_you_mean(source, BUNDLED)} "
            f"The bundled ones are {listing(BUNDLED)}."
        )
    with open_table(path, read, target=roles.target) as table:
        return replace(read_dataset(table, roles), source=path.name)
