"""fleet pilot"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    experiment: Annotated[str, typer.Argument(metavar="EXP", help="The search audit that the pilot is for.")],
    run: Annotated[Path | None, typer.Option(help="The pilot's run folder. An unfinished one is resumed.")] = None,
    live: Annotated[bool, typer.Option("--live", help="Search the real site, in real time.")] = False,
    engine: Annotated[str | None, typer.Option(help="As for `fleet up`.")] = None,
    amend: Annotated[str | None, typer.Option(metavar="REASON", help="As for `fleet up`.")] = None,
    detach: Annotated[bool, typer.Option("--detach", help="Start the pilot, and do not watch it.")] = False,
) -> None:
    """Search each query once with one new, signed-out puppet, to find the items to label and to treat with."""
    from fleet.curation.draft import Draft
    from fleet.curation.pilot import pilot_of
    from fleet.deploy.launch import Mode
    from fleet.deploy.up import up

    pilot = pilot_of(Draft(experiment).load(), run)
    raise typer.Exit(up(pilot, Mode(live=live, full=not live), run, engine, amend, detach))
