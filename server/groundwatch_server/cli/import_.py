from dataclasses import replace
from itertools import islice
from typing import Annotated

import typer

from groundwatch_server.cli.file_options import Encoding, TraceFile, traces_in
from groundwatch_server.cli.options import ConfigFile, DataDir, ModelsDir, settings_from

_BATCH = 20


def command(
    file: TraceFile,
    service: Annotated[str | None, typer.Option(help="For rows that name no service.")] = None,
    encoding: Encoding = "utf-8",
    data_dir: DataDir = None,
    models_dir: ModelsDir = None,
    config: ConfigFile = None,
) -> None:
    """Redact, store and score past traces. They show in the pages and never alert. Exits 1 if a row was bad."""
    settings = settings_from(config, data_dir=data_dir, models_dir=models_dir)
    rows = traces_in(file, encoding)
    from groundwatch import Trace
    from groundwatch_server.files import BadRow
    from groundwatch_server.history import Importer
    from groundwatch_server.runtime import open_runtime
    from groundwatch_server.terminal import complain, progress_bar

    bad = 0
    with open_runtime(settings) as runtime:
        importer = Importer(runtime)
        with progress_bar("Importing", None) as advance:
            while batch := list(islice(rows, _BATCH)):
                good = []
                for row in batch:
                    if isinstance(row, BadRow):
                        complain(f"{file}: {row}")
                        bad += 1
                    elif service and row.trace.service == Trace.service:
                        good.append(replace(row, trace=replace(row.trace, service=service)))
                    else:
                        good.append(row)
                    advance()
                importer.add(good)
    typer.echo(f"{importer}" + (f"; {bad:,} could not be read" if bad else "") + ".")
    if importer.past_retention:
        typer.echo(
            f"{importer.past_retention:,} are older than the {settings.retention_days:g} days that text is kept"
            " (GROUNDWATCH_RETENTION_DAYS): their counts stay, and their text will expire."
        )
    if bad:
        raise typer.Exit(1)
