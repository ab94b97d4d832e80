"""What the commands that read files share."""

import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from groundwatch_server.errors import UserError

if TYPE_CHECKING:
    from groundwatch_server.files import BadRow, TraceRow

TraceFile = Annotated[Path, typer.Argument(help="JSON Lines, a JSON array, CSV, xlsx or YAML; - is standard input.")]
Encoding = Annotated[str, typer.Option(help="Of the file's text, such as cp949.")]
JUnit = Annotated[Path | None, typer.Option(help="Write JUnit XML here.")]
Html = Annotated[Path | None, typer.Option(help="Write a self-contained HTML report here.")]
Tolerate = Annotated[int, typer.Option(min=0, help="How many questions may go from pass to fail.")]


def traces_in(file: Path, encoding: str) -> "Iterator[TraceRow | BadRow]":
    """Reads the first row at once, so that a wrong file is refused before the models are loaded."""
    from groundwatch_server.files import BadFile, read_traces
    from groundwatch_server.terminal import escaped

    def rows() -> "Iterator[TraceRow | BadRow]":
        try:
            yield from read_traces(file, encoding)
        except BadFile as error:
            raise UserError(escaped(f"{file}: {error}")) from None

    rest = rows()
    if (first := next(rest, None)) is None:
        raise UserError(f"{file}: holds no traces")
    return chain([first], rest)


def check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Before any work is paid for."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise UserError(f"{path} is named twice; writing it would overwrite the other")
        if path.is_dir():
            raise UserError(f"{path} is a folder; name a file to write")
        taken.add(path.resolve())
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise UserError(f"cannot write {path}: {error.strerror}") from None
