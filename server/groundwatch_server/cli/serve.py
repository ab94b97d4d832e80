import typer

from groundwatch_server.cli.options import ConfigFile, DataDir, Host, ModelsDir, Port, SampleRate, settings_from
from groundwatch_server.roles import Role


def command(
    host: Host = None,
    port: Port = None,
    data_dir: DataDir = None,
    models_dir: ModelsDir = None,
    sample_rate: SampleRate = None,
    config: ConfigFile = None,
) -> None:
    """Run every role: OTLP, pages, the API and /metrics on one port."""
    settings = settings_from(
        config, host=host, port=port, data_dir=data_dir, models_dir=models_dir, sample_rate=sample_rate
    )
    from groundwatch_server.process import run_roles

    if not run_roles(settings, list(Role)):
        raise typer.Exit(1)
