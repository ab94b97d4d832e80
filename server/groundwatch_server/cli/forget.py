from typing import Annotated

import typer

from groundwatch_server.cli.options import ConfigFile, DataDir, existing_data
from groundwatch_server.errors import UserError


def command(
    trace: Annotated[list[str] | None, typer.Option(help="A trace id. Each option may be repeated.")] = None,
    session: Annotated[list[str] | None, typer.Option(help="A session id, as the chatbot sent it.")] = None,
    user: Annotated[list[str] | None, typer.Option(help="A user id, as the chatbot sent it.")] = None,
    data_dir: DataDir = None,
    config: ConfigFile = None,
) -> None:
    """Erase the text, scores, reviews and dead letters of a trace, a session or a user. The counts stay."""
    if not (trace or session or user):
        raise UserError("say what to erase with --trace, --session or --user")
    if not all(value.strip() for values in (trace, session, user) for value in values or ()):
        raise UserError("an id to erase is empty")
    from groundwatch_server.forgetting import forget
    from groundwatch_server.runtime import open_runtime

    with open_runtime(existing_data(config, data_dir=data_dir)) as runtime:
        traces, letters = forget(runtime, {"trace": trace or (), "session": session or (), "user": user or ()})
    typer.echo(
        f"Traces erased: {traces}. Dead letters erased: {letters}. Any still queued will be stored without text."
    )
