import pytest

from nearkin.tables.dataset import Roles, load_dataset
from nearkin.tables.reader import ReadOptions


@pytest.fixture
def load(tmp_path):
    """Train-side reading of text, bytes or a path, with the target `label` unless told otherwise."""

    def load(content, target="label", *, header=True, sheet=None, encoding=None, missing=(), **roles):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / "table.csv"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_dataset(str(path), ReadOptions(header, sheet, encoding, missing), Roles(target, **roles))

    return load
