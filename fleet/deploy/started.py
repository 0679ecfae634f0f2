"""The record, in its state folder, of each run that was started on this machine."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from fleet.errors import UserError
from fleet.files.whole import OWNER_ONLY, write_whole
from fleet.home import state_folder
from fleet.store.run import read_manifest

# Every process of a local run inherits this variable, which does for it what labels do for a container.
VARIABLE = "AUDIT_FLEET_RUN"
# Files in a run's state folder: its profiles were deleted, and the study was handed on (the text says where to).
PURGED, MOVED = "purged", "moved"
# The run is in a cluster, and its folder here is a copy.
IN_CLUSTER = "mirror/away.json"
RECORD, SUCCESSOR = "run.json", "successor.json"


@dataclass(frozen=True, slots=True)
class Started:
    """A run, and the one folder that its fleet writes to."""

    id: str
    engine: str
    folder: Path
    state: Path

    @classmethod
    def load(cls, state: Path) -> Self | None:
        try:
            return replace(cls.parse((state / RECORD).read_text()), state=state)
        except FileNotFoundError:
            return None

    @classmethod
    def parse(cls, text: str) -> Self:
        facts = json.loads(text)
        return cls(facts["id"], facts["engine"], Path(facts["folder"]), Path(facts.get("state", "")))

    def text(self) -> str:
        return json.dumps({"id": self.id, "engine": self.engine, "folder": str(self.folder), "state": str(self.state)})

    def save(self) -> None:
        write_whole(self.state / RECORD, self.text().encode(), mode=OWNER_ONLY)

    @property
    def purged(self) -> bool:
        return (self.state / PURGED).exists()

    @property
    def in_cluster(self) -> bool:
        return (self.state / IN_CLUSTER).exists()

    @property
    def moved(self) -> str | None:
        return (self.state / MOVED).read_text() if (self.state / MOVED).exists() else None

    def note_moved(self, how: str) -> None:
        write_whole(self.state / MOVED, how.encode(), mode=OWNER_ONLY)

    def hand_on(self, successor: Self) -> None:
        self.note_moved(f"it was restored into {successor.folder}")
        write_whole(self.state / SUCCESSOR, successor.text().encode(), mode=OWNER_ONLY)

    @property
    def successor(self) -> Self | None:
        """The same run under another state folder of this machine. Containers and volumes with the id are its."""
        if not self.moved or not (self.state / SUCCESSOR).exists():
            return None
        return self.load(self.parse((self.state / SUCCESSOR).read_text()).state)


def holds(folder: Path, run_id: str) -> bool:
    """Whether the folder is there, and is this run or a copy of it."""
    try:
        return read_manifest(folder).id == run_id
    except (UserError, OSError):
        return False


def recorded() -> list[Started]:
    found = (Started.load(path.parent) for path in sorted(state_folder().resolve().glob(f"*/{RECORD}")))
    return [each for each in found if each]
