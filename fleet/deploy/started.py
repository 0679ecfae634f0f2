"""The runs that were started on this machine: by their state folders, and by whatever of them still runs."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import psutil

from fleet.engines import daemon
from fleet.errors import UserError
from fleet.files.whole import OWNER_ONLY, write_whole
from fleet.home import state_folder
from fleet.store.run import read_manifest

# Every process of a local run inherits this variable, which does for it what labels do for a container.
VARIABLE = "AUDIT_FLEET_RUN"
# Files in a run's state folder: its profiles were deleted, and the study was handed on (the text says where to).
PURGED, MOVED = "purged", "moved"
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


def alive() -> list[Started]:
    """This user's runs that have a container or a process, whatever has become of their folders."""
    return list({(each.id, each.state): each for each in (*_in_containers(), *_in_processes())}.values())


def _in_containers() -> Iterator[Started]:
    try:
        containers = daemon.connect(timeout_s=30).containers(filters={"label": daemon.RUN})
    except OSError:
        return
    for labels in (container["Labels"] for container in containers):
        if labels.get(daemon.USER) == str(os.getuid()):
            yield Started(labels[daemon.RUN], "docker", Path(labels[daemon.FOLDER]), Path(labels[daemon.STATE]))


def _in_processes() -> Iterator[Started]:
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.uids().real == os.getuid() and (text := process.environ().get(VARIABLE)):
                yield Started.parse(text)


def labelled(run_id: str) -> bool:
    """Whether Docker has containers or volumes of this run, whoever started it and with whichever release."""
    ours = {"label": f"{daemon.RUN}={run_id}"}
    try:
        api = daemon.connect(timeout_s=30)
        return bool(api.containers(all=True, filters=ours) or api.volumes(ours)["Volumes"])
    except OSError:
        return False
