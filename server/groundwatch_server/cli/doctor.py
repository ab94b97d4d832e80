import typer

from groundwatch_server.cli.options import ConfigFile, DataDir, ModelsDir, Port, settings_from

STYLES = {"ok": "green", "note": "yellow", "problem": "bold red"}


def command(
    port: Port = None, data_dir: DataDir = None, models_dir: ModelsDir = None, config: ConfigFile = None
) -> None:
    """Say what has arrived, what is missing and the fix. Exits 1 if there is a problem."""
    from rich.text import Text

    from groundwatch_server.doctor import examine
    from groundwatch_server.terminal import escaped, open_console

    console = open_console()
    problems = 0
    for finding in examine(settings_from(config, port=port, data_dir=data_dir, models_dir=models_dir)):
        problems += finding.level == "problem"
        level = (f"{finding.level:<9}", STYLES[finding.level])
        console.print(
            Text.assemble(level, (escaped(finding.subject), "bold"), f": {escaped(finding.text)}"), soft_wrap=True
        )
        if finding.fix:
            console.print(Text(f"{'':<9}{escaped(finding.fix)}"), soft_wrap=True)
    raise typer.Exit(1 if problems else 0)
