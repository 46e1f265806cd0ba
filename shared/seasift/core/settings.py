"""The `SEASIFT_*` environment variables: all that a process needs to join the service."""

from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from seasift.core.errors import InvalidInputError
from seasift.core.fields import split_at_commas

CPU = "CPUExecutionProvider"


class Settings(BaseSettings):
    """A process's settings. docs/settings.md explains each field."""

    model_config = SettingsConfigDict(env_prefix="SEASIFT_", env_ignore_empty=True, hide_input_in_errors=True)

    workspace: Path = Field(default_factory=lambda: user_data_path("seasift") / "workspace")
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    token: SecretStr | None = None
    read_token: SecretStr | None = None
    roots: Annotated[list[str], NoDecode] = []
    hosts: Annotated[list[str], NoDecode] = []
    spool_dir: Path | None = None
    provider: str = CPU
    lease_s: float = Field(45, ge=2, le=3600)
    stall_s: float = Field(120, ge=2, le=86_400)
    link_mbit_s: float = Field(100, gt=0, le=1e6)
    requester_pays: bool = False
    heavy_queries: int = Field(4, ge=1, le=64)
    query_timeout_s: float = Field(60, ge=0.1, le=86_400)

    _split_at_commas = field_validator("roots", "hosts", mode="before")(split_at_commas)


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"SEASIFT_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise InvalidInputError("; ".join(faults)) from None
