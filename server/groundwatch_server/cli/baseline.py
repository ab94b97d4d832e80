from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from groundwatch_server.cli.options import ConfigFile, DataDir, existing_data
from groundwatch_server.errors import UserError

if TYPE_CHECKING:
    from groundwatch_server.runtime import Runtime

app = typer.Typer(help="See where each variant stands, and choose what it is compared with.", no_args_is_help=True)

Variant = Annotated[str, typer.Argument(help="Its hash, from an alert or `groundwatch baseline list`.")]
Service = Annotated[str | None, typer.Option(help="Needed only when several would match.")]
Environment = Annotated[str | None, typer.Option(help="Needed only when several would match.")]


@app.command("list")
def show(
    service: Service = None, environment: Environment = None, data_dir: DataDir = None, config: ConfigFile = None
) -> None:
    """List recent variants, newest first."""
    from groundwatch_server.notify.messages import plain, series_name
    from groundwatch_server.store.regressions import list_standings
    from groundwatch_server.store.variants import config_of

    with _opened(config, data_dir) as runtime, runtime.store.read() as db:
        standings = list_standings(db, service=service, environment=environment)
        for item in standings:
            marks = [mark for mark in ("live", "accepted", "pinned") if getattr(item, mark)]
            keys = config_of(db, item.service, item.environment, item.variant)
            typer.echo(
                f"{item.variant}  {series_name(item.service, item.environment)}"
                f"  {', '.join([item.status.replace('_', ' '), *marks])}"
                f"  {item.answers:,} answers against {item.reference_answers:,}"
                f"  {plain(' '.join(f'{key}={value}' for key, value in keys.items()))}"
            )
    if not standings:
        typer.echo("No variant has scored answers yet.")


@app.command()
def accept(
    variant: Variant,
    service: Service = None,
    environment: Environment = None,
    data_dir: DataDir = None,
    config: ConfigFile = None,
) -> None:
    """Make a variant's rates the new normal, and resolve its alert."""
    from groundwatch_server.regression import operator

    with _opened(config, data_dir) as runtime:
        operator.accept(runtime, *_series_of(runtime, variant, service, environment), variant)
    typer.echo(f"Accepted {variant}. Later variants are compared with it, and with nothing older.")


@app.command()
def pin(
    variant: Variant,
    service: Service = None,
    environment: Environment = None,
    data_dir: DataDir = None,
    config: ConfigFile = None,
) -> None:
    """Compare every other variant with this one."""
    from groundwatch_server.regression import operator

    with _opened(config, data_dir) as runtime:
        operator.pin(runtime, *_series_of(runtime, variant, service, environment), variant)
    typer.echo(f"Pinned {variant}.")


@app.command()
def unpin(
    service: Service = None, environment: Environment = None, data_dir: DataDir = None, config: ConfigFile = None
) -> None:
    """Go back to pooling recent healthy variants."""
    from groundwatch_server.regression import operator

    with _opened(config, data_dir) as runtime:
        operator.pin(runtime, *_series_of(runtime, None, service, environment), None)
    typer.echo("Nothing is pinned now.")


@contextmanager
def _opened(config: Path | None, data_dir: Path | None) -> Iterator["Runtime"]:
    from groundwatch_server.runtime import open_runtime

    with open_runtime(existing_data(config, data_dir=data_dir)) as runtime:
        yield runtime


def _series_of(
    runtime: "Runtime", variant: str | None, service: str | None, environment: str | None
) -> tuple[str, str]:
    """The one service and environment that has this variant or, for None, a pinned one."""
    from groundwatch_server.notify.messages import series_name
    from groundwatch_server.store.regressions import list_standings

    with runtime.store.read() as db:
        standings = list_standings(db, service=service, environment=environment)
    found = sorted(
        {(s.service, s.environment) for s in standings if (s.variant == variant if variant is not None else s.pinned)}
    )
    if not found:
        missing = "no variant is pinned" if variant is None else f"no variant {variant!r} has scored answers"
        raise UserError(f"{missing}; see `groundwatch baseline list`")
    if len(found) > 1:
        names = ", ".join(series_name(*series) for series in found)
        raise UserError(f"choose one of {names} with --service and --environment")
    return found[0]
