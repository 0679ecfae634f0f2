import json
from typing import Annotated

import typer


def command(
    run: Annotated[str | None, typer.Argument(help="A run's folder or id. Without it, your current runs.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON value.")] = False,
) -> None:
    """Show how a run is doing, and the address of its status page. The supervisor need not be running."""
    from rich.console import Console

    from fleet.deploy import client
    from fleet.monitoring import terminal
    from fleet.monitoring.status import status
    from fleet.monitoring.tally import Tally

    remotes = client.current() if run is None else [client.named(run)]
    runs = [
        status(Tally(each.run))
        | {"running": each.running, "unreachable": each.unreachable}
        | {"addresses": each.addresses(), "alerts": each.alerts()}
        for each in remotes
    ]
    if as_json:
        print(json.dumps({"runs": runs}))
        return
    console = Console(markup=False, emoji=False, highlight=False)
    for remote, found in zip(remotes, runs, strict=True):
        console.print(*terminal.view(remote.run, found), sep="\n")
        console.print(*terminal.addresses(found), "", sep="\n", soft_wrap=True)
    if not runs:
        print("You have no run on this machine. `fleet up` starts one.")
