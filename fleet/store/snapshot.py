"""Copying a journal that may be in use."""

import sqlite3
from contextlib import closing
from pathlib import Path

from fleet.files.whole import OWNER_ONLY
from fleet.store.readonly import connect


def copy_journal(source: Path, target: Path) -> None:
    """One consistent state of `source`, written in one transaction: readers of `target` see the old or the new."""
    target.touch(OWNER_ONLY)
    try:
        with closing(connect(source, "rw")) as old, closing(connect(target, "rw")) as new:
            old.backup(new)
    except sqlite3.Error as error:
        raise OSError(f"{source} cannot be copied to {target}: {error}") from error
