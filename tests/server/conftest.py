import shutil

import pytest


@pytest.fixture
def benign(server):
    return server.example("wisconsin", 0)


@pytest.fixture
def folder_with(trained, tmp_path):
    """Makes a models folder that holds only the named models."""

    def make(*names):
        folder = tmp_path / "served"
        folder.mkdir()
        for name in names:
            shutil.copy(trained / f"{name}.joblib", folder)
        return folder

    return make
