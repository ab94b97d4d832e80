from pathlib import Path
from typing import Annotated

import typer

from groundwatch_server.cli.options import ConfigFile, settings_from


def command(folder: Annotated[Path, typer.Argument(help="Where to put them.")], config: ConfigFile = None) -> None:
    """Download the judge's models into a folder, for a machine with no network."""
    from groundwatch_scorers.models import Models

    Models.load(folder, settings_from(config).entailment_model)  # which also proves that they load
    typer.echo(f"The models are in {folder}. Point GROUNDWATCH_MODELS_DIR at it, or at a copy.")
