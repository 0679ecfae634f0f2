"""Journals of format 1: changed in place when opened for writing, and only shown as format 2 to a reader."""

import sqlite3

_COLUMNS = {"requests": ("gap_s",), "steps": ("gap_s", "wait_s")}
_TABLES = {
    "checksums": "sha256 TEXT NOT NULL",
    "choices": "source TEXT, candidates TEXT NOT NULL, chosen_by TEXT NOT NULL",
}


def outdated(db: sqlite3.Connection) -> bool:
    return bool(_new_tables(db) or _new_columns(db))


def migrate(db: sqlite3.Connection) -> None:
    """Earlier rows get no checksum, as nobody can say that they are as they were written."""
    for table, columns in _new_columns(db).items():
        for column in columns:
            db.execute(f"ALTER TABLE {table} ADD COLUMN {column} REAL")
    for table in _new_tables(db):
        db.execute(f"CREATE TABLE {table}")


def show_as_current(db: sqlite3.Connection) -> None:
    """What is temporary hides the table of its name, and writes nothing to the run's disk."""
    for table, columns in _new_columns(db).items():
        added = ", ".join(f"NULL AS {column}" for column in columns)
        db.execute(f"CREATE TEMP VIEW {table} AS SELECT *, {added} FROM main.{table}")
    for table in _new_tables(db):
        db.execute(f"CREATE TEMP TABLE {table}")


def _new_columns(db: sqlite3.Connection) -> dict[str, tuple[str, ...]]:
    return {table: columns for table, columns in _COLUMNS.items() if _lacks(db, table, columns[0])}


def _new_tables(db: sqlite3.Connection) -> list[str]:
    return [
        f"{table} (step TEXT NOT NULL, puppet TEXT NOT NULL, {columns}, PRIMARY KEY (step, puppet)) WITHOUT ROWID"
        for table, columns in _TABLES.items()
        if _lacks(db, table, "step")
    ]


def _lacks(db: sqlite3.Connection, table: str, column: str) -> bool:
    columns = "SELECT name FROM pragma_table_info(?, 'main')"
    return bool(db.execute(columns, ["steps"]).fetchall()) and all(
        name != column for (name,) in db.execute(columns, [table]).fetchall()
    )
