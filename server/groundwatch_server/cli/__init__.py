"""The commands, one a file. Each imports what it needs when it runs, so that `--help` is quick."""

from typing import Annotated

import typer

from groundwatch_server.cli import (
    baseline,
    calibrate,
    compare,
    dashboards,
    dead_letters,
    demo,
    doctor,
    eval,
    forget,
    import_,
    migrate,
    models,
    notify,
    rescore,
    run,
    score,
    serve,
)

_PANELS = {
    "Watch": (demo, serve, run, doctor, notify, baseline),
    "Score files and test changes": (score, import_, eval, compare),
    "Correct the judge": (calibrate, rescore),
    "Operate": (forget, dashboards, dead_letters, migrate, models),
}

# A pretty traceback would print local variables, which hold users' text.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for panel, modules in _PANELS.items():
    for module in modules:
        name = module.__name__.rpartition(".")[2].strip("_").replace("_", "-")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name, rich_help_panel=panel)
        else:
            app.command(name, rich_help_panel=panel)(module.command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("groundwatch"))
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Watch a RAG chatbot's answers, and alert when a change makes them worse."""
