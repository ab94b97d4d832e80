"""The commands, one a file. Each imports what it needs when it runs, so that `--help` is quick."""

import importlib
import pkgutil

import typer

# A pretty traceback would print local variables, which hold users' text.
app = typer.Typer(
    help="Watch a RAG chatbot's answers, and alert when a change makes them worse.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

for found in pkgutil.iter_modules(__path__):
    module = importlib.import_module(f"{__name__}.{found.name}")
    name = found.name.strip("_").replace("_", "-")
    if hasattr(module, "app"):
        app.add_typer(module.app, name=name)
    elif hasattr(module, "command"):
        app.command(name)(module.command)
