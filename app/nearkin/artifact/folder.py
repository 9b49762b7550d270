"""The folder of model files. A model is named for its file."""

import re
from pathlib import Path

from nearkin.errors import ArtifactError, SettingsError, did_you_mean, shorten

SUFFIX = ".joblib"

_LONGEST_NAME = 100
_NAME = re.compile(r"\w[\w.-]*")


def is_model_name(name: str) -> bool:
    return len(name) <= _LONGEST_NAME and bool(_NAME.fullmatch(name))


def name_for(source: str) -> str:
    """The default name of a model that is trained on this file."""
    name = re.sub(r"[^\w.-]+", "_", Path(source.removesuffix(".gz").removesuffix(".zip")).stem)
    return name.strip("_.-")[:_LONGEST_NAME] or "model"


def model_path(folder: Path, name: str) -> Path:
    if not is_model_name(name):
        raise SettingsError(
            f"'{shorten(name)}' cannot name a model, because the name goes into URLs. "
            "Use letters, digits, '_', '-' and '.'."
        )
    return folder / f"{name}{SUFFIX}"


def model_files(folder: Path) -> list[Path]:
    """Hidden files are drafts, and do not count."""
    return sorted(path for path in folder.glob(f"*{SUFFIX}") if not path.name.startswith("."))


def locate(model: str, folder: Path) -> Path:
    """The file that a user means by a model's name or path."""
    by_name = {path.stem: path for path in model_files(folder)}
    if model in by_name:
        return by_name[model]
    if model.endswith(SUFFIX) or Path(model).exists():
        return Path(model)
    advice = did_you_mean(model, by_name) or " Make one with `nearkin train`."
    raise ArtifactError(f"There is no model '{shorten(model)}' in {folder}.{advice}")
