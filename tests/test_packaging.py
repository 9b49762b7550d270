import ast
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from importlib.metadata import packages_distributions

import pytest

from support import ROOT

USERS_FILES = [
    *("patients.xlsx", "new.csv", "answers.csv", "report.html", "wisconsin-report.html"),
    *("audit.jsonl", "models/patients.joblib", "docs/study.sav", "app/nearkin/labelled.parquet"),
]


def imported_packages():
    for path in (ROOT / "app" / "nearkin").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.split(".")[0]


def canonical(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    optional = [each for extra in ("parquet", "stats", "dask") for each in extras[extra]]
    declared = set(map(canonical, [*project["dependencies"], *optional]))
    libraries = set(imported_packages()) - sys.stdlib_module_names - {"nearkin"}
    distributions = packages_distributions()
    assert {canonical(distributions[name][0]) for name in libraries} - declared == set()


@pytest.fixture
def clone(tmp_path):
    """What git tracks, with the files that a user of the manual would add."""
    folder = tmp_path / "clone"
    tracked = git(ROOT, "ls-files", "--cached", "--others", "--exclude-standard").splitlines()
    for name in filter(lambda name: (ROOT / name).exists(), tracked):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    git(folder, "init")
    git(folder, "add", ".")
    for name in USERS_FILES:
        (folder / name).write_text("private")
    return folder


def git(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True)


def test_git_ignores_what_users_make(clone):
    assert git(clone, "ls-files", "--others", "--exclude-standard") == ""


def test_the_packages_hold_the_source_and_nothing_of_the_users(clone):
    for name in "notes.txt", "app/nearkin/ward.data":  # Even what git does not ignore.
        (clone / name).write_text("private")
    subprocess.run([sys.executable, "-m", "hatchling", "build"], cwd=clone, check=True)
    source = set(git(clone, "ls-files", "app").splitlines())
    with zipfile.ZipFile(next(clone.glob("dist/*.whl"))) as wheel:
        assert {f"app/{name}" for name in wheel.namelist() if ".dist-info" not in name} == source
    with tarfile.open(next(clone.glob("dist/*.tar.gz"))) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    others = {"CHANGELOG.md", "PKG-INFO", "README.md", "constraints.txt", "pyproject.toml"}
    assert names - {".gitignore"} == source | others
