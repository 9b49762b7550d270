"""k-nearest-neighbour prediction, with the records behind every answer."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nearkin.errors import ArtifactError, NearkinError, RecordError

if TYPE_CHECKING:
    from nearkin.api import rollback, train, update
    from nearkin.artifact import load
    from nearkin.model.model import Model
    from nearkin.training.estimators import NearkinClassifier, NearkinRegressor

__all__ = [
    "ArtifactError",
    "Model",
    "NearkinClassifier",
    "NearkinError",
    "NearkinRegressor",
    "RecordError",
    "load",
    "rollback",
    "train",
    "update",
]
__version__ = "2.0.0"

# Imported on first use: numba and scikit-learn take a second, which `--help` should not pay.
_HOMES = {
    "load": "artifact",
    "train": "api",
    "update": "api",
    "rollback": "api",
    "Model": "model.model",
    "NearkinClassifier": "training.estimators",
    "NearkinRegressor": "training.estimators",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nearkin' has no attribute {name!r}")
    return getattr(import_module(f"nearkin.{_HOMES[name]}"), name)
