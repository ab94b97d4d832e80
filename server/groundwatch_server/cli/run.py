import typer

from groundwatch_server.cli.options import ConfigFile, Host, ModelsDir, Port, SampleRate, settings_from
from groundwatch_server.errors import UserError
from groundwatch_server.roles import Role


def command(
    role: Role,
    host: Host = None,
    port: Port = None,
    models_dir: ModelsDir = None,
    sample_rate: SampleRate = None,
    config: ConfigFile = None,
) -> None:
    """Run one role of a Kafka deployment."""
    settings = settings_from(config, host=host, port=port, models_dir=models_dir, sample_rate=sample_rate)
    if not settings.kafka_brokers:
        raise UserError("roles that run apart need GROUNDWATCH_KAFKA_BROKERS. On one machine, use `groundwatch serve`.")
    from groundwatch_server.process import run_roles

    if not run_roles(settings, [role]):
        raise typer.Exit(1)
