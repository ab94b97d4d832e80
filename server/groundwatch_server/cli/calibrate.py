from typing import TYPE_CHECKING, Annotated

import typer

from groundwatch_server.cli.options import ConfigFile, DataDir, ModelsDir, existing_data

if TYPE_CHECKING:
    from groundwatch.checks import Check
    from groundwatch_server.review.calibration import Refit


def command(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the thresholds that the judge came with.")] = False,
    data_dir: DataDir = None,
    models_dir: ModelsDir = None,
    config: ConfigFile = None,
) -> None:
    """Refit the judge's thresholds on reviews. Those that do better on reviews held aside make a new judge version."""
    settings = existing_data(config, data_dir=data_dir, models_dir=models_dir)
    from groundwatch_server.judge import open_judge
    from groundwatch_server.review.calibration import Result
    from groundwatch_server.review.rejudging import refit_on_reviews, set_thresholds, stored_thresholds
    from groundwatch_server.runtime import open_runtime

    with open_runtime(settings) as runtime:
        judge = open_judge(runtime)
        old_version, old = judge.scorer.version, stored_thresholds(runtime.store)
        new = {}
        if not reset:
            refits = refit_on_reviews(runtime.store, judge)
            _show(refits)
            new = old | {check.value: fit.new for check, fit in refits.items() if fit.result is Result.ADOPTED}
        if new == old or dry_run:
            typer.echo(f"{'Dry run: the' if dry_run else 'Nothing changes: the'} judge stays {old_version}.")
            return
        set_thresholds(runtime.store, new)
        judge.refresh()
    typer.echo(f"The judge is now {judge.scorer.version}; it was {old_version}. Running scorers take it up at once.")
    typer.echo("`groundwatch rescore` applies it to stored traces.")


def _show(refits: "dict[Check, Refit]") -> None:
    from rich.table import Table

    from groundwatch_server.terminal import open_console

    def kappa(value: float | None) -> str:
        return "-" if value is None else f"{value:.2f}"

    table = Table(caption="Errors and kappa are on the reviews held aside.", box=None, pad_edge=False)
    table.add_column("Check", no_wrap=True)
    for heading in ("Fit/held", "Threshold", "Errors", "Kappa", "Result"):
        table.add_column(heading, no_wrap=heading != "Result")
    for check, fit in refits.items():
        steps = [
            (f"{fit.old:.2f}", f"{fit.new:.2f}"),
            (str(fit.before.disagreements), str(fit.after.disagreements)),
            (kappa(fit.before.kappa), kappa(fit.after.kappa)),
        ]
        cells = [before if fit.new == fit.old else f"{before} → {after}" for before, after in steps]
        table.add_row(check.value, f"{fit.fitted_on}/{fit.before.reviewed}", *cells, fit.result.value)
    open_console().print(table)
