"""Reading a journal without ever writing to it.

Docker Desktop's virtual machine shares no locks with the host. A reader that may write takes the supervisor's open
transaction for a crashed one, and rolls it back. So a real crash is rolled back in a copy.
"""

import shutil
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from fleet.store import migrations

T = TypeVar("T")
LOCK_S = 120
WRITE_S = 2.0
"""A write that has lasted this long, and holds no lock, is taken for one that a crash cut short."""
LOOK_AGAIN_S = 0.02
_WRITE_IN_SIGHT = ("SQLITE_READONLY_ROLLBACK", "SQLITE_CANTOPEN")


def connect(path: Path, mode: str) -> sqlite3.Connection:
    # No write-ahead log: it needs shared memory, which a folder mounted into a container may not have.
    db = sqlite3.connect(f"{path.resolve().as_uri()}?mode={mode}", uri=True, timeout=LOCK_S, isolation_level=None)
    db.row_factory = sqlite3.Row
    return db


class ReadOnly:
    def __init__(self, path: Path) -> None:
        self._path, self._rollback = path, path.with_name(f"{path.name}-journal")
        self._db: sqlite3.Connection | None = None
        self._copy: TemporaryDirectory[str] | None = None
        self._copied: tuple[int, int] | None = None

    def read(self, query: Callable[[sqlite3.Connection], T]) -> T:
        """`query` may be called more than once."""
        if self._db and self._db.in_transaction:
            return query(self._db)
        if self._copy and self._stamp() != self._copied:
            self.close()  # A supervisor has come back.
        seen, since = self._stamp(), time.monotonic()
        while True:
            try:
                self._db = self._db or _for_reading(connect(self._path, "ro"))
                return query(self._db)
            except sqlite3.OperationalError as error:
                if self._copy or getattr(error, "sqlite_errorname", None) not in _WRITE_IN_SIGHT:
                    raise
                if self._stamp() != seen:
                    seen, since = self._stamp(), time.monotonic()
                elif time.monotonic() - since > WRITE_S:
                    if seen is None:
                        raise
                    self._open_copy(seen)
            if self._db:
                self._db.rollback()
            time.sleep(LOOK_AGAIN_S)

    def close(self) -> None:
        if self._db:
            self._db.close()
        if self._copy:
            self._copy.cleanup()
        self._db = self._copy = None

    def _open_copy(self, stamp: tuple[int, int]) -> None:
        self.close()
        self._copy, self._copied = TemporaryDirectory(prefix="audit-fleet-"), stamp
        try:
            copy, _ = (shutil.copyfile(path, Path(self._copy.name, path.name)) for path in (self._path, self._rollback))
        except FileNotFoundError:
            copy = None
        if copy and self._stamp() == stamp:
            self._db = _for_reading(connect(copy, "rw"))
        else:
            self.close()

    def _stamp(self) -> tuple[int, int] | None:
        try:
            found = self._rollback.stat()
        except FileNotFoundError:
            return None
        return found.st_mtime_ns, found.st_size


def _for_reading(db: sqlite3.Connection) -> sqlite3.Connection:
    try:
        migrations.show_as_current(db)
        db.execute("PRAGMA query_only = true")
    except sqlite3.Error:
        db.close()
        raise
    return db
