import os
import shutil

import pytest
from hypothesis import settings

from support import ROOT, mixed_table, run_cli, serving

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

os.environ["SCIPY_ARRAY_API"] = "1"  # scikit-learn skips one of its estimator checks without it.
for variable in [name for name in os.environ if name.startswith("NEARKIN_")]:
    del os.environ[variable]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so a skip there means that something is broken."""
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"Skipped under NO_SKIPS: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def shared_cases(shared_data):
    return shared_data.parent / "cases"


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A folder, not to be changed: `wisconsin`, `wdbc`, `mixed` (3 classes), `costs` (values)."""
    folder = tmp_path_factory.mktemp("trained")
    table = folder / "mixed.csv"
    mixed_table().to_csv(table, index=False)
    for arguments in (
        ["wisconsin"],
        ["wdbc"],
        [table, "--target", "grade", "--id", "patient", "--ignore", "cost"],
        [table, "--target", "cost", "--id", "patient", "--ignore", "grade", "--name", "costs"],
    ):
        assert run_cli("train", *arguments, "--models-dir", folder).code == 0
    return folder


@pytest.fixture
def models_dir(trained, tmp_path):
    """A copy of `trained` that a test may change."""
    return shutil.copytree(trained, tmp_path / "models")


@pytest.fixture(scope="session")
def server(trained):
    """A real server process over `trained`, with default settings."""
    with serving(trained) as running:
        yield running
