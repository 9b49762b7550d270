"""The server's settings. Each is also a NEARKIN_* environment variable."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from nearkin.errors import SettingsError


def _split(given: Any) -> Any:
    return given.replace(",", " ").split() if isinstance(given, str) else given


def _with_one_slash(prefix: str) -> str:
    """`api/nearkin/` is `/api/nearkin`."""
    if not re.fullmatch(r"[\w./~-]*", prefix, re.ASCII):
        raise ValueError("it must be a path, such as /nearkin")
    return "".join(f"/{part}" for part in prefix.split("/") if part)


Names = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    """docs/deployment.md says what each means."""

    model_config = SettingsConfigDict(env_prefix="NEARKIN_", env_ignore_empty=True, frozen=True)

    models_dir: Path = Path("models")
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    root_path: Annotated[str, AfterValidator(_with_one_slash)] = ""
    workers: int = Field(1, ge=1)
    default: str | None = None
    no_auth: bool = False
    access_log: bool = False
    audit_log: Path | None = None
    open: bool = False
    api_key: SecretStr | None = None
    predict_key: SecretStr | None = None
    allowed_hosts: Names = []
    cors_origins: Names = []
    max_body_bytes: int = Field(16 * 2**20, ge=1)
    max_batch_rows: int = Field(50_000, ge=1)
    max_neighbors: int = Field(1000, ge=1)
    max_waiting_bytes: int = Field(64 * 2**20, ge=1)
    upload_seconds: float = Field(60, gt=0)
    keep_alive_seconds: int = Field(75, ge=1)
    reload_seconds: float = Field(1, gt=0)
    drift_rows: int = Field(5000, ge=100)
    drift_hours: float = Field(168, gt=0)
    drain_seconds: int = Field(1, ge=0)
    shutdown_seconds: int = Field(8, ge=0)

    @field_validator("predict_key")
    @classmethod
    def _differs(cls, key: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        full = info.data.get("api_key")
        if key and full and key.get_secret_value().strip() == full.get_secret_value().strip():
            raise ValueError("it must differ from NEARKIN_API_KEY")
        return key

    @property
    def has_keys(self) -> bool:
        return self.api_key is not None or self.predict_key is not None

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def serves_private_models(self) -> bool:
        return self.is_loopback or self.no_auth or self.has_keys


def load_settings(**options: Any) -> Settings:
    """Options that are not None win over the environment."""
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return Settings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        raise SettingsError(f"{name} (NEARKIN_{name.upper()}): {first['msg']}.") from None
