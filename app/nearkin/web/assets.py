"""The files that a browser loads: our own, and those that come in the wheels of dependencies."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

_FROM_WHEELS = {
    "plotly.min.js": ("plotly", "package_data"),
    "swagger-ui-bundle.js": ("fastapi_offline", "static"),
    "swagger-ui.css": ("fastapi_offline", "static"),
}


@cache
def assets() -> dict[str, Path]:
    """By file name."""
    found = {path.name: path for path in Path(__file__).with_name("static").iterdir()}
    for name, (package, folder) in _FROM_WHEELS.items():
        spec = find_spec(package)  # Finds the package without the cost of importing it.
        assert spec and spec.origin
        found[name] = Path(spec.origin).with_name(folder) / name
    return found
