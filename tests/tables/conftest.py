import pytest

from nearkin.tables.dataset import load_dataset
from nearkin.tables.infer.roles import Roles
from nearkin.tables.reader import ReadOptions


@pytest.fixture
def load(tmp_path):
    """Reads text, bytes or a path for training. The target is `label` unless it is named."""

    def load(content, target="label", **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / "table.csv"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        of_file = {name: options.pop(name) for name in vars(ReadOptions()) if name in options}
        return load_dataset(str(path), ReadOptions(**of_file), Roles(target=target, **options))

    return load
