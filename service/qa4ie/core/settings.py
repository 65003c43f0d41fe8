import os
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import DirectoryPath, Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


class Settings(BaseSettings):
    """The `QA4IE_*` environment variables, which `.env.example` documents."""

    model_config = SettingsConfigDict(env_prefix="QA4IE_", env_ignore_empty=True, hide_input_in_errors=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("qa4ie", appauthor=False))
    model: str | None = None  # small, a reader's directory or a hub name; None is small
    device: Literal["auto", "cpu", "cuda"] = "auto"
    int8: bool = True
    workers: int | None = Field(default=None, ge=0, le=256)  # None chooses by the device and the core count
    spacy_model: str | None = None
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    store_text: bool = True
    api_key: SecretStr | None = None
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = ()
    root_path: str = ""
    queue_tokens: int = Field(default=500_000, ge=1)
    datasets_dir: DirectoryPath | None = None
    evaluation_hours: float = Field(default=24, gt=0, le=24 * 366)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("data_dir")
    @classmethod
    def _resolve_data_dir(cls, directory: Path) -> Path:
        return directory.expanduser().absolute()

    @field_validator("model", mode="before")
    @classmethod
    def _expand_model_path(cls, model: object) -> object:
        return os.path.expanduser(model) if isinstance(model, str | os.PathLike) else model  # noqa: PTH111

    @field_validator("api_key")
    @classmethod
    def _validate_api_key(cls, key: SecretStr | None) -> SecretStr | None:
        if key and not all("!" <= character <= "~" for character in key.get_secret_value()):
            raise ValueError("the key must be ASCII with no spaces; generate one with `openssl rand -hex 24`")
        return key

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _split_allowed_hosts(cls, hosts: object) -> object:
        return hosts.lower().replace(",", " ").split() if isinstance(hosts, str) else hosts

    @field_validator("root_path")
    @classmethod
    def _validate_root_path(cls, path: str) -> str:
        if path and not path.startswith("/"):
            raise ValueError("the path must begin with a slash, as in /qa4ie")
        return path.rstrip("/")
