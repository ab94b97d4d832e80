from typing import Annotated

import typer

from groundwatch_server.cli.options import ConfigFile, settings_from
from groundwatch_server.errors import UserError


def command(
    urls: Annotated[list[str] | None, typer.Argument(help="Try these.", show_default="GROUNDWATCH_NOTIFY")] = None,
    config: ConfigFile = None,
) -> None:
    """Send a test notification to each destination. Exits 1 if one does not take it."""
    settings = settings_from(config, notify=urls or None)
    from groundwatch_server.notify.destinations import NotDelivered, destinations
    from groundwatch_server.notify.messages import Notification
    from groundwatch_server.regression.values import State

    if not settings.notify:
        raise UserError("no destination is set. Set GROUNDWATCH_NOTIFY, or give a URL; docs/alerts.md has examples.")
    message = f"This is only a test. Alerts will arrive here, with links to {settings.base_url}"
    test = Notification(subject="test", state=State.FIRING, title="Test notification from Groundwatch", message=message)
    failed = False
    for destination in destinations(settings.notify):
        try:
            destination.send(test)
        except NotDelivered as error:
            typer.echo(f"Not sent to {destination.name}: {error}.", err=True)
            failed = True
        else:
            typer.echo(f"Sent to {destination.name}.")
    raise typer.Exit(failed)
