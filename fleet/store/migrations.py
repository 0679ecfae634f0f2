"""Journals of format 1: changed in place when opened for writing, and only shown as format 2 to a reader."""

import sqlite3


def outdated(db: sqlite3.Connection) -> bool:
    columns = {name for (name,) in db.execute("SELECT name FROM pragma_table_info('requests', 'main')")}
    return bool(columns) and "gap_s" not in columns


def migrate(db: sqlite3.Connection) -> None:
    if outdated(db):
        db.execute("ALTER TABLE requests ADD COLUMN gap_s REAL")


def show_as_current(db: sqlite3.Connection) -> None:
    """A temporary view hides the table of its name, and writes nothing to the run's disk."""
    if outdated(db):
        db.execute("CREATE TEMP VIEW requests AS SELECT *, NULL AS gap_s FROM main.requests")
