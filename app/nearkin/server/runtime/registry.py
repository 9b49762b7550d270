"""The models being served, kept in step with their folder."""

import asyncio
from pathlib import Path

from nearkin import artifact
from nearkin.errors import ArtifactError, NearkinError, SettingsError, did_you_mean
from nearkin.files import replacing
from nearkin.model.model import Model
from nearkin.schema.feature import Records
from nearkin.server.logs import logger
from nearkin.server.settings import Settings


class Registry:
    """`spares` is a folder shared by workers, where a new one finds the last good copy of a file gone bad."""

    def __init__(self, settings: Settings, spares: Path | None = None, usual_default: str = "wisconsin") -> None:
        self.models: dict[str, Model] = {}  # Replaced whole, never changed, so requests need no lock.
        self.default: Model | None = None
        self.usual_default = usual_default  # Among several. A model that arrives later does not take its place.
        self._settings = settings
        self._spares = spares
        self._stamps: dict[Path, tuple[int, int, int, int]] = {}

    def start(self) -> None:
        """Load every model, or refuse to start."""
        if errors := self.scan():
            raise errors[0]
        wanted = self._settings.default
        if wanted and wanted not in self.models:
            raise SettingsError(
                f"There is no model '{wanted}' in {self._settings.models_dir} to be the default."
                + did_you_mean(wanted, self.models)
            )

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(self._settings.reload_seconds)
            try:
                await asyncio.to_thread(self.refresh)
            except Exception:
                logger.exception("Could not look for new models")

    def refresh(self) -> None:
        before = self.models
        for error in self.scan():
            logger.error("%s Any model of that name keeps serving.", error)
        for name, model in self.models.items():
            if before.get(name) is not model:
                logger.info("Serving a model", extra={"fields": {"model": name, "version": model.version}})
        for name in before.keys() - self.models.keys():
            logger.info("Stopped serving a model, whose file is gone", extra={"fields": {"model": name}})

    def scan(self) -> list[NearkinError]:
        """Take up new, changed and removed files. Returns why any new or changed file was passed over."""
        models, stamps, errors = {}, {}, []
        for path in artifact.model_files(self._settings.models_dir):
            if path.stem in self.models:
                models[path.stem] = self.models[path.stem]
            try:
                status = path.stat()
            except OSError:
                continue  # Removed since the listing.
            stamps[path] = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            if stamps[path] == self._stamps.get(path):
                continue
            try:
                models[path.stem] = self._open(path)
            except Exception as error:  # One file, even one too large for memory, must not hold up the others.
                failure = ArtifactError(f"{path} could not be loaded ({type(error).__name__}). Train it again.")
                errors.append(error if isinstance(error, NearkinError) else failure)
                if path.stem not in models and self._spares and (self._spares / path.name).exists():
                    models[path.stem] = artifact.load(self._spares / path.name)
        if self._spares:
            for path in self._stamps.keys() - stamps.keys():
                (self._spares / path.name).unlink(missing_ok=True)
        self._stamps, self.models, self.default = stamps, models, self._pick_default(models)
        return errors

    def _open(self, path: Path) -> Model:
        if not artifact.is_model_name(path.stem):
            raise ArtifactError(f"Rename {path}: a model's name may have letters, digits, '_', '-' and '.' only.")
        content = artifact.read(path)
        model = artifact.parse(content, path)
        if not (model.provenance.public or self._settings.serves_private_models):
            raise SettingsError(
                f"{path} holds private training records, which /neighbors would show to anyone who can reach "
                f"{self._settings.host}. Set NEARKIN_API_KEY, or pass --no-auth if something else guards the server."
            )
        # Compile or load the kernels now, so that no request waits for them.
        warm_up = Records(model.fitted.values[:1].copy())
        model.answer(warm_up)
        model.neighbourhoods(warm_up)
        if self._spares:
            with replacing(self._spares / path.name) as spare:
                spare.write(content)
        return model

    def _pick_default(self, models: dict[str, Model]) -> Model | None:
        if self._settings.default:
            return models.get(self._settings.default)
        if len(models) == 1:
            (self.usual_default,) = models
        return models.get(self.usual_default)
