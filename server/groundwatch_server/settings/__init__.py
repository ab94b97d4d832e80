"""Flags, then `GROUNDWATCH_*` variables, then one TOML file; checked once, at start."""

import difflib
import logging
import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from groundwatch_server.errors import UserError
from groundwatch_server.settings.alerts import AlertSettings
from groundwatch_server.settings.ingest import IngestSettings
from groundwatch_server.settings.judge import JudgeSettings
from groundwatch_server.settings.kafka import KafkaSettings
from groundwatch_server.settings.server import ServerSettings

PREFIX = "GROUNDWATCH_"
GROUPS = (ServerSettings, IngestSettings, JudgeSettings, AlertSettings, KafkaSettings)

log = logging.getLogger(__name__)


class Settings(ServerSettings, IngestSettings, JudgeSettings, AlertSettings, KafkaSettings, BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, extra="forbid", frozen=True)


def load_settings(config_file: Path | None = None, **flags: Any) -> Settings:
    """Flags that are None were not given. Raises `UserError`."""
    _warn_of_misspelt_variables()
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings(**_read_toml(config_file) | EnvSettingsSource(Settings)() | given)
    except SettingsError as error:
        raise UserError(f"{error}: it should be JSON") from None
    except ValidationError as error:
        raise UserError("\n".join(map(_explain, error.errors()))) from None


def _read_toml(path: Path | None) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
    except (OSError, ValueError) as error:
        raise UserError(f"cannot read settings from {path}: {error}") from None


def _suggestion(name: str, cutoff: float) -> str | None:
    return next(iter(difflib.get_close_matches(name, Settings.model_fields, n=1, cutoff=cutoff)), None)


def _explain(error: ErrorDetails) -> str:
    """Leaves the value out, since it may be a secret."""
    message = error["msg"].removeprefix("Value error, ")
    if not error["loc"]:
        return message
    name = str(error["loc"][0])
    if error["type"] == "extra_forbidden":
        close = _suggestion(name, cutoff=0.6)
        return f"{name} is not a setting" + (f"; did you mean {close}?" if close else "; see docs/settings.md")
    return f"{name} ({PREFIX}{name.upper()}): {message}. {Settings.model_fields[name].description}"


def _warn_of_misspelt_variables() -> None:
    # Not an error: the SDK and Kubernetes set variables with our prefix too.
    for variable in os.environ:
        name = variable.removeprefix(PREFIX).lower()
        if variable.startswith(PREFIX) and (close := _suggestion(name, cutoff=0.85)) not in (None, name):
            log.warning("%s is not a setting; did you mean %s%s?", variable, PREFIX, str(close).upper())
