from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from groundwatch_server.cli.options import ConfigFile, DataDir, existing_data

if TYPE_CHECKING:
    from groundwatch_server.bus import Bus, Record

app = typer.Typer(help="Records that a worker could not read, and set aside.", no_args_is_help=True)

ORIGIN = ("topic", "partition", "offset", "reason")
WAIT_SECONDS = 60


@app.command("list")
def list_letters(data_dir: DataDir = None, config: ConfigFile = None) -> None:
    """Show where each came from and why it was set aside, without its text."""
    from groundwatch_server.bus import open_bus

    count = 0
    with closing(open_bus(existing_data(config, data_dir=data_dir))) as bus:
        for letter in _letters(bus, remove=False):
            topic, partition, offset, reason = (letter.headers.get(name, "?") for name in ORIGIN)
            when = datetime.fromtimestamp(letter.time, UTC)
            typer.echo(f"{when:%Y-%m-%dT%H:%M:%SZ}  {topic}[{partition}] at {offset}  {len(letter.value)} B  {reason}")
            count += 1
    typer.echo(f"{count:,} set aside.")


@app.command()
def replay(
    any_key: Annotated[
        bool,
        typer.Option("--any-key", help="Also take spans redacted with a wrong key. Their pseudonyms match no others."),
    ] = False,
    data_dir: DataDir = None,
    config: ConfigFile = None,
) -> None:
    """Send each back to its topic, once the cause is fixed. One that still can't be read is set aside again."""
    from groundwatch_server.bus import NewRecord, Topic, open_bus
    from groundwatch_server.redaction_key import UNCHECKED_KEY

    dropped = (*ORIGIN, UNCHECKED_KEY) if any_key else ORIGIN
    replayed = expired = 0
    with closing(open_bus(existing_data(config, data_dir=data_dir))) as bus:
        for letter in _letters(bus, remove=True):
            topic = Topic(letter.headers["topic"])
            # A letter from the raw topic holds none of its unredacted bytes, only where they are.
            place = int(letter.headers["partition"]), int(letter.headers["offset"])
            record = bus.reread(topic, *place) if topic is Topic.RAW_SPANS else letter
            if record is None:
                expired += 1
                continue
            headers = {name: value for name, value in record.headers.items() if name not in dropped}
            bus.publish(topic, [NewRecord(record.key, record.value, headers)])
            replayed += 1
    typer.echo(f"Replayed {replayed:,} to their topics.")
    if expired:
        typer.echo(f"Removed {expired:,} whose spans have expired from the raw topic.")


def _letters(bus: "Bus", remove: bool) -> Iterator["Record"]:
    """Only those that are there now, or a replay would chase the letters that come back."""
    from groundwatch_server.bus import Topic, next_offsets
    from groundwatch_server.errors import UserError

    left = bus.backlog(Topic.DEAD_LETTERS).records
    with closing(bus.consumer(Topic.DEAD_LETTERS)) as consumer:
        while left:
            letters = consumer.poll(min(left, 100), WAIT_SECONDS)
            if not letters:
                raise UserError("the dead letters can't be read; is another `dead-letters` command running?")
            yield from letters
            if remove:
                consumer.commit(next_offsets(letters))
            left -= len(letters)
