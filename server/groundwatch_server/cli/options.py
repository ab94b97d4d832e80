"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from groundwatch_server.settings import Settings

ConfigFile = Annotated[
    Path | None, typer.Option("--config", envvar="GROUNDWATCH_CONFIG", help="A TOML file of settings.")
]
DataDir = Annotated[Path | None, typer.Option(help="Where the data is kept.", show_default="groundwatch-data")]
ModelsDir = Annotated[Path | None, typer.Option(help="Read the models from a folder made by `groundwatch models`.")]
Host = Annotated[str | None, typer.Option(help="Any address but loopback needs tokens.", show_default="127.0.0.1")]
Port = Annotated[int | None, typer.Option(help="The port to listen on.", show_default="4318")]
SampleRate = Annotated[
    float | None, typer.Option(help="Score this share of traces, 0 to 1.", show_default="all that can be kept up with")
]


def settings_from(config: Path | None, **flags: Any) -> "Settings":
    """Also starts logging."""
    from groundwatch_server.logs import configure_logging
    from groundwatch_server.settings import load_settings

    configure_logging()
    return load_settings(config, **flags)


def existing_data(config: Path | None, **flags: Any) -> "Settings":
    """For commands that act on a server's data, where making an empty store would hide a wrong folder."""
    from groundwatch_server.datadir import has_data
    from groundwatch_server.errors import UserError

    settings = settings_from(config, **flags)
    if not has_data(settings):
        raise UserError(
            f"there is no Groundwatch data in {settings.data_dir}."
            " Pass the server's --data-dir, or set its GROUNDWATCH_DATABASE_URL."
        )
    return settings
