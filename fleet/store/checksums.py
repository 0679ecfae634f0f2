"""The hashes of the journal's rows. Each stands under a step and a puppet, or under one of these in their place."""

import hashlib
import json

from fleet.store.database import Database, Row

PLAN = ""
"""In place of a puppet, for a step's plan."""
CHOICES = "(choices)"
"""In place of a puppet, for all of a step's choices."""
CAPTURES = ""
"""In place of a step, for a capture's entry. Its path then stands in place of a puppet."""
# Checksums rest on these columns, in this order.
_OF_A_TASK = (
    "SELECT outcome, reason, flags, facts, ranked, capture, ended_at FROM results WHERE step = ? AND puppet = ?",
    "SELECT number, role, method, url, sent_at, answered_at, status, gap_s FROM requests"
    " WHERE step = ? AND puppet = ? ORDER BY number",
    "SELECT component, position, rank, heading, item, title, sponsored, kind, fields FROM items"
    " WHERE step = ? AND puppet = ? ORDER BY component, position",
)
_OF_A_STEP = {
    PLAN: ("SELECT * FROM steps WHERE id = ?", "SELECT * FROM tasks WHERE step = ? ORDER BY puppet"),
    CHOICES: ("SELECT * FROM choices WHERE step = ? ORDER BY puppet",),
}


def stored(db: Database, step: str) -> dict[str, str]:
    """By puppet, as they were when the rows were written. Rows of format 1 have none."""
    return dict(db.tuples("SELECT puppet, sha256 FROM checksums WHERE step = ?", step)[1])


def current(db: Database, step: str, puppet: str) -> str:
    if step == CAPTURES:
        rows = [db.tuples("SELECT * FROM captures WHERE path = ?", puppet)[1]]
    elif puppet in _OF_A_STEP:
        rows = [list(map(_as_written, db.tuples(sql, step)[1])) for sql in _OF_A_STEP[puppet]]
    else:
        rows = task_rows(db, step, puppet)
    return hashlib.sha256(json.dumps([step, puppet, rows], default=repr).encode()).hexdigest()


def store(db: Database, step: str, puppet: str) -> None:
    db.insert("checksums", [(step, puppet, current(db, step, puppet))], "REPLACE")


def task_rows(db: Database, step: str, puppet: str) -> list[list[Row]]:
    """Its results, requests and items."""
    return [db.tuples(sql, step, puppet)[1] for sql in _OF_A_TASK]


def _as_written(row: Row) -> Row:
    """Without the empty columns at its end, so that a migration that adds one changes no checksum."""
    while row and row[-1] is None:
        row = row[:-1]
    return row
