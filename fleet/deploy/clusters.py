"""What the commands do differently for a run in a Kubernetes cluster.

The client takes most of a second to import, so it is imported only where a run needs it.
"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

from fleet.errors import UserError
from fleet.home import state_folder

# Files in a run's state folder: the cluster has its pods, and the cluster has the original of its run folder.
DEPLOYED, AWAY = "deployed", "mirror/away.json"


def catch_up(command: str, arguments: Iterable[str]) -> None:
    """Before any command, bring the run folders that it names up to date."""
    named = {word.rpartition("=")[2] if word.startswith("--") else word for word in arguments}
    for away in state_folder().glob(f"*/{AWAY}"):
        state = away.parents[1]
        folder = json.loads((state / "run.json").read_bytes())["folder"]
        if folder in {str(Path(word).resolve()) for word in named}:
            refresh(state)
            if command == "reparse" and away.exists():
                raise UserError(f"{folder}: is a copy of a run under way in a cluster; wait, or `fleet down` it first")


def refresh(state: Path) -> bool:
    """Whether the cluster answered."""
    from fleet.deploy import fleets

    try:
        fleets.refresh(state)
    except OSError as error:
        print(f"fleet: the run folder of {state.name} may be out of date: {error}", file=sys.stderr)
        return False
    return True
