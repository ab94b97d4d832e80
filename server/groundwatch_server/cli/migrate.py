import typer

from groundwatch_server.cli.options import ConfigFile, DataDir, settings_from


def command(data_dir: DataDir = None, config: ConfigFile = None) -> None:
    """Bring the database's tables up to date. Every role also does this when it starts."""
    from groundwatch_server.store import open_store

    open_store(settings_from(config, data_dir=data_dir)).close()
    typer.echo("The database is up to date.")
