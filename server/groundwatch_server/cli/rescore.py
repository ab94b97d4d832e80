from typing import Annotated

import typer

from groundwatch_server.cli.options import ConfigFile, DataDir, ModelsDir, existing_data

When = Annotated[str | None, typer.Option(help="Such as 2027-01-02 or 2027-01-02T09:00+09:00; UTC unless it says.")]


def command(
    service: Annotated[str | None, typer.Option(help="Only this service's traces.")] = None,
    environment: Annotated[str | None, typer.Option(help="Only this environment's.")] = None,
    variant: Annotated[str | None, typer.Option(help="Only this variant's.")] = None,
    since: When = None,
    until: When = None,
    data_dir: DataDir = None,
    models_dir: ModelsDir = None,
    config: ConfigFile = None,
) -> None:
    """Apply the current judge to stored traces that another version scored. Safe to stop and run again."""
    settings = existing_data(config, data_dir=data_dir, models_dir=models_dir)
    from pydantic import ValidationError

    from groundwatch_server.errors import UserError
    from groundwatch_server.judge import open_judge
    from groundwatch_server.review.rejudging import out_of_date, rescore
    from groundwatch_server.runtime import open_runtime
    from groundwatch_server.store import timeline
    from groundwatch_server.store.filters import TraceFilter
    from groundwatch_server.terminal import escaped, progress_bar

    # No filter on the verdict: the new judge's rates would then rest on a chosen part of the traffic.
    given = {"service": service, "environment": environment, "variant": [variant or ""], "since": since, "until": until}
    try:
        wanted = TraceFilter.model_validate(given)
    except ValidationError as error:
        problems = (f"{''.join(f'--{name}: ' for name in item['loc'])}{item['msg']}" for item in error.errors())
        raise UserError("\n".join(problems).replace("Value error, ", "")) from None

    with open_runtime(settings) as runtime:
        with runtime.store.read() as db:
            known = sorted({name for name, _ in timeline.services(db)})
        if service and service not in known:
            raise UserError(escaped(f"no service is called {service}. There are: {', '.join(known) or 'none yet'}."))
        judge = open_judge(runtime)
        seqs = out_of_date(runtime.store, wanted, judge.scorer.version)
        changed = 0
        with progress_bar("Rescoring", len(seqs)) as advance:
            for differs in rescore(runtime.store, judge, seqs):
                changed += differs
                advance()
    typer.echo(f"Judge {judge.scorer.version} rescored {len(seqs):,} traces; the failures of {changed:,} changed.")
