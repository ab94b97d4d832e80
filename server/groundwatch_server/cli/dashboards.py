from pathlib import Path
from typing import Annotated

import typer

from groundwatch.checks import Check
from groundwatch_server.errors import UserError

Ceilings = Annotated[
    list[str] | None,
    typer.Option(
        metavar="CHECK=RATE", help="Alert above this flagged rate, such as unsupported_claim=0.15. Repeatable."
    ),
]


def command(folder: Annotated[Path, typer.Argument(help="Where to write them.")], ceiling: Ceilings = None) -> None:
    """Write the Grafana boards and the Prometheus rules."""
    from groundwatch_dashboards.files import generated_files

    for name, text in generated_files(dict(map(_ceiling, ceiling or []))).items():
        path = folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        except OSError as error:
            raise UserError(f"cannot write {path}: {error.strerror}") from None
        typer.echo(path)


def _ceiling(text: str) -> tuple[Check, float]:
    name, _, number = text.partition("=")
    try:
        check, rate = Check(name.strip()), float(number)
        if 0 <= rate <= 1:
            return check, rate
    except ValueError:
        pass
    raise UserError(f"--ceiling {text}: write CHECK=RATE, with a rate from 0 to 1 and one of {', '.join(Check)}")
