"""Journals of format 1: changed in place when opened for writing, and only shown as format 2 to a reader."""

import sqlite3

_CHECKSUMS = (
    "checksums (step TEXT NOT NULL, puppet TEXT NOT NULL, sha256 TEXT NOT NULL, PRIMARY KEY (step, puppet))"
    " WITHOUT ROWID"
)


def outdated(db: sqlite3.Connection) -> bool:
    return _lacks(db, "requests", "gap_s") or _lacks(db, "checksums", "sha256")


def migrate(db: sqlite3.Connection) -> None:
    """Earlier rows get no checksum, as nobody can say that they are as they were written."""
    if _lacks(db, "requests", "gap_s"):
        db.execute("ALTER TABLE requests ADD COLUMN gap_s REAL")
    if _lacks(db, "checksums", "sha256"):
        db.execute(f"CREATE TABLE {_CHECKSUMS}")


def show_as_current(db: sqlite3.Connection) -> None:
    """What is temporary hides the table of its name, and writes nothing to the run's disk."""
    if _lacks(db, "requests", "gap_s"):
        db.execute("CREATE TEMP VIEW requests AS SELECT *, NULL AS gap_s FROM main.requests")
    if _lacks(db, "checksums", "sha256"):
        db.execute(f"CREATE TEMP TABLE {_CHECKSUMS}")


def _lacks(db: sqlite3.Connection, table: str, column: str) -> bool:
    columns = "SELECT name FROM pragma_table_info(?, 'main')"
    return bool(db.execute(columns, ["steps"]).fetchall()) and all(
        name != column for (name,) in db.execute(columns, [table]).fetchall()
    )
