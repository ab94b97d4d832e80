import logging
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from groundwatch_server.cli.options import ConfigFile, ModelsDir, settings_from
from groundwatch_server.errors import UserError


def command(
    keep_serving: Annotated[
        bool | None,
        typer.Option("--keep-serving/--exit", help="When the story ends.", show_default="serve on a terminal"),
    ] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="To serve on.", show_default="a free one")] = None,
    data_dir: Annotated[
        Path | None, typer.Option(help="An empty folder, to keep the data in.", show_default="a temporary one")
    ] = None,
    models_dir: ModelsDir = None,
    config: ConfigFile = None,
) -> None:
    """Watch Groundwatch catch a chatbot that got worse. Exits 1 if the alert never comes."""
    if data_dir and data_dir.exists() and (not data_dir.is_dir() or any(data_dir.iterdir())):
        raise UserError(f"{data_dir} is not an empty folder, and the demo's traces must not mix with others")
    settings = settings_from(config, models_dir=models_dir)
    # The story tells what the server would log.
    logging.disable(logging.WARNING)
    from groundwatch_server.demo.stage import run_demo

    with tempfile.TemporaryDirectory(prefix="groundwatch-demo-") as scratch:
        alerted = run_demo(
            settings, data_dir or Path(scratch), port, sys.stdout.isatty() if keep_serving is None else keep_serving
        )
    if not alerted:
        raise typer.Exit(1)
