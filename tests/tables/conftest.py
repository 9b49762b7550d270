import pytest

from nearkin.tables.dataset import load_dataset
from nearkin.tables.infer.roles import Roles
from nearkin.tables.reader import ReadOptions


@pytest.fixture
def load(tmp_path):
    """Reads text, bytes or a path for training. The target is `label` unless it is named."""

    def load(
        content, target="label", *, header=True, sheet=None, encoding=None, missing=(), **roles
    ):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / "table.csv"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        options = ReadOptions(header=header, sheet=sheet, encoding=encoding, missing=missing)
        return load_dataset(str(path), options, Roles(target=target, **roles))

    return load
