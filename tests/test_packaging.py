import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from support import ROOT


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
