"""A run folder."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import filelock
from pydantic import ValidationError

from fleet.errors import UserError
from fleet.experiment.model import Experiment
from fleet.files.whole import OWNER_ONLY, write_whole
from fleet.plan.steps import Plan, Step
from fleet.store.captures import capture_paths
from fleet.store.database import DAMAGED
from fleet.store.journal import Journal
from fleet.store.manifest import FORMAT, Manifest

MANIFEST = "manifest.json"
JOURNAL = "journal.sqlite"


class UnreadableJournal(UserError):
    def __init__(self, path: Path, cause: Exception) -> None:
        super().__init__(f"{path}: cannot be read: {cause}; `fleet reparse` rebuilds it from the captures")
        self.fault = f"its file cannot be read ({cause})"


class Run:
    """Its manifest and its open journal. A folder of an earlier format is migrated when opened for writing."""

    def __init__(self, folder: Path | str, writable: bool = False) -> None:
        self.folder = Path(folder).resolve()
        self.manifest = read_manifest(self.folder)
        try:
            if not (self.folder / JOURNAL).is_file():
                raise sqlite3.DatabaseError("there is no such file")
            if not (self.folder / JOURNAL).stat().st_size:
                raise sqlite3.DatabaseError("it is empty")
            self.journal = Journal(self.folder / JOURNAL, writable)
            self.journal.rows("SELECT count(*) FROM steps")
            if writable and (self.manifest.format < FORMAT or self.journal.outdated):
                self._migrate()
        except DAMAGED as error:
            if isinstance(error, sqlite3.OperationalError) and "no such" not in str(error):
                raise UserError(f"{self.folder / JOURNAL}: cannot be opened: {error}") from error
            raise UnreadableJournal(self.folder / JOURNAL, error) from error

    def _migrate(self) -> None:
        """Not under a supervisor of the earlier release, which could not write to the new tables."""
        with self.claimed():
            # The manifest comes first, so that the earlier release refuses the run and does not misread it.
            self.update_manifest(format=FORMAT)
            self.journal.migrate()
            for name in (JOURNAL, *capture_paths(self.folder)):
                with suppress(PermissionError):  # Only their owner may.
                    (self.folder / name).chmod(OWNER_ONLY)

    @classmethod
    def create(cls, folder: Path, manifest: Manifest, steps: Sequence[Step]) -> Self:
        """The manifest comes last: until it is there, the folder is no run and may be made again."""
        folder.mkdir(0o700, parents=True, exist_ok=True)
        journal = Journal(folder / JOURNAL, writable=True)
        with journal.transaction():
            journal.replace_steps(steps)
        journal.close()
        write_whole(folder / MANIFEST, manifest.model_dump_json(indent=1).encode(), OWNER_ONLY)
        return cls(folder, writable=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.journal.close()

    @property
    def experiment(self) -> Experiment:
        return self.manifest.experiment

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.manifest.puppets, self.journal.steps(), self.manifest.days, self.manifest.gap_s)

    @property
    def finished(self) -> bool:
        """Whether every step has ended and the fleet has been stopped."""
        return self.journal.notes.collected is not None

    def update_manifest(self, **changes: Any) -> None:
        self.manifest = self.manifest.model_copy(update=changes)
        write_whole(self.folder / MANIFEST, self.manifest.model_dump_json(indent=1).encode(), OWNER_ONLY)

    def claimed(self) -> AbstractContextManager[None]:
        return claim(self.folder)


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Held by the run's one supervisor."""
    lock = filelock.FileLock(folder / ".supervisor.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout as error:
        raise UserError(f"{folder}: another supervisor is running this run; `fleet down` stops it") from error
    try:
        yield
    finally:
        lock.release()


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise UserError(f"{folder}: not a run folder: it has no {MANIFEST}")
    try:
        raw = json.loads(path.read_bytes())
        if isinstance(raw, dict) and isinstance(raw.get("format"), int) and raw["format"] > FORMAT:
            raise UserError(f"{path}: format {raw['format']} needs a newer audit-fleet; this one reads up to {FORMAT}")
        return Manifest.model_validate(raw)
    except (ValidationError, ValueError) as error:
        raise UserError(f"{path}: damaged: {error}") from error
