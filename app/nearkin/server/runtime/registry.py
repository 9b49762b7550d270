"""The models being served, kept in step with their folder."""

import asyncio
import math
from collections.abc import Callable
from pathlib import Path

from nearkin.artifact import storage
from nearkin.artifact.folder import is_model_name, model_files
from nearkin.errors import ArtifactError, NearkinError, SettingsError, did_you_mean
from nearkin.files import replacing
from nearkin.model.model import Model
from nearkin.model.options import NeighbourOptions, PredictOptions
from nearkin.schema.number_scan import compile_scan
from nearkin.schema.records import Records
from nearkin.server.logs import logger
from nearkin.server.runtime.shared_folder import is_usable
from nearkin.server.settings import Settings

Stamp = tuple[int, ...]  # Changes whenever a file does.


class Registry:
    """`shared` is a folder that workers share, with the last good copy of each file.

    A new worker serves that copy if the file has since gone bad, as the older workers do.
    """

    def __init__(
        self, settings: Settings, *, shared: Path | None = None, usual_default: str = "wisconsin"
    ) -> None:
        self.models: dict[str, Model] = {}  # Replaced whole, so requests need no lock.
        self.default: Model | None = None
        self.usual_default = usual_default  # A model that arrives later does not take its place.
        self._settings = settings
        self.shared = shared
        self._stamps: dict[Path, Stamp] = {}

    def start(self) -> None:
        """Load every model, or refuse to start."""
        if errors := self._scan():
            raise errors[0]
        wanted = self._settings.default
        if wanted and wanted not in self.models:
            raise SettingsError(
                f"There is no model '{wanted}' in {self._settings.models_dir} to be the default."
                + did_you_mean(wanted, self.models)
            )

    async def watch(self, after_each_look: Callable[[], None]) -> None:
        while True:
            await asyncio.sleep(self._settings.reload_seconds)
            try:
                await asyncio.to_thread(self.refresh)
                after_each_look()
            except Exception:
                logger.exception("Could not look for new models")

    def refresh(self) -> None:
        """Take up new, changed and removed files, and log what came of each."""
        before = self.models
        for error in self._scan():
            logger.error("%s Any model of that name keeps serving.", error)
        for name, model in self.models.items():
            if before.get(name) is not model:
                fields = {"model": name, "version": model.version}
                logger.info("Serving a model", extra={"fields": fields})
        for name in before.keys() - self.models.keys():
            fields = {"model": name}
            logger.info("Stopped serving a model, whose file is gone", extra={"fields": fields})

    def _scan(self) -> list[NearkinError]:
        """Returns why any new or changed file was passed over."""
        stamps = _stamps(self._settings.models_dir)
        models = {}
        errors = []
        for path, stamp in stamps.items():
            model = self.models.get(path.stem)
            if stamp != self._stamps.get(path):
                try:
                    model = self._open(path)
                except Exception as error:  # Even one too large for memory must not stop others.
                    errors.append(_explained(error, path))
                    model = model or self._spare(path)
            if model:
                models[path.stem] = model
        if self.shared:
            for path in self._stamps.keys() - stamps.keys():
                (self.shared / path.name).unlink(missing_ok=True)
        self._stamps = stamps
        self.models = models
        self.default = self._pick_default()
        return errors

    def _open(self, path: Path) -> Model:
        if not is_model_name(path.stem):
            raise ArtifactError(
                f"Rename {path}: a model's name may have letters, digits, '_', '-' and '.' only."
            )
        content = storage.read(path)
        model = storage.parse(content, path)
        if not (model.provenance.public or self._settings.serves_private_models):
            raise SettingsError(
                f"{path} holds private training records, which /neighbors would show to anyone who "
                f"can reach {self._settings.host}. Set NEARKIN_API_KEY, or pass --no-auth if "
                "something else guards the server."
            )
        _warm_up(model)
        if self.shared and is_usable(self.shared):
            with replacing(self.shared / path.name) as spare:
                spare.write(content)
        return model

    def _spare(self, path: Path) -> Model | None:
        if self.shared and is_usable(self.shared) and (self.shared / path.name).exists():
            return storage.load(self.shared / path.name)
        return None

    def _pick_default(self) -> Model | None:
        if self._settings.default:
            return self.models.get(self._settings.default)
        if len(self.models) == 1:
            (self.usual_default,) = self.models
        return self.models.get(self.usual_default)


def _stamps(folder: Path) -> dict[Path, Stamp]:
    stamps: dict[Path, Stamp] = {}
    for path in model_files(folder):
        try:
            status = path.stat()
        except OSError:
            continue  # Removed since the listing.
        stamps[path] = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return stamps


def _explained(error: Exception, path: Path) -> NearkinError:
    """A new error with no traceback, whose frames would keep the file's content in memory."""
    if isinstance(error, NearkinError):
        return NearkinError(str(error))
    return ArtifactError(f"{path} could not be loaded ({type(error).__name__}). Train it again.")


def _warm_up(model: Model) -> None:
    """Compile or load the kernels now, so that no request waits for them."""
    values = model.fitted.dataset.values[[0, 0]]
    values[1, 0] = math.nan  # Gaps have kernels of their own.
    answers = model.answer(Records(values), PredictOptions())
    model.drift_meter.count(Records(values), answers, model.drift_meter.no_counts())
    model.neighbourhoods(Records(values), NeighbourOptions())
    compile_scan()
