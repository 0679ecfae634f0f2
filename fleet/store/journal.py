"""The journal: the plan, the intent before each step and the outcome after it."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import time
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fleet.page import Page
from fleet.plan.steps import Step, Task
from fleet.store import migrations
from fleet.store.captures import Capture
from fleet.wire.link import Sent

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, slots=True)
class Event:
    """Something that a reader of the report should know of."""

    kind: str
    detail: str = ""
    puppet: str | None = None
    step: str | None = None


class Journal:
    """Write methods belong inside `transaction()`."""

    def __init__(self, path: Path, writable: bool = False) -> None:
        # No write-ahead log: it needs shared memory, which a folder mounted into a container may not have.
        # Readers ask for "rw" too, as the first to come after a crash must roll the last write back.
        uri = f"{path.resolve().as_uri()}?mode={'rwc' if writable else 'rw'}"
        self._db = sqlite3.connect(uri, uri=True, timeout=120, isolation_level=None)
        self._db.row_factory = sqlite3.Row
        if not writable:
            migrations.show_as_current(self._db)
            self._db.execute("PRAGMA query_only = true")
        elif not self.rows("SELECT 1 FROM sqlite_master"):
            self._db.executescript(f"BEGIN; {files(__package__).joinpath('schema.sql').read_text()} COMMIT;")

    @property
    def outdated(self) -> bool:
        return migrations.outdated(self._db)

    def migrate(self) -> None:
        with self.transaction():
            migrations.migrate(self._db)

    def close(self) -> None:
        self._db.close()

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        return self._db.execute(sql, values).fetchall()

    def value(self, sql: str, *values: Any) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def frame(self, sql: str) -> "pd.DataFrame":
        import pandas as pd

        cursor = self._db.cursor()
        cursor.row_factory = None
        rows = cursor.execute(sql).fetchall()
        return pd.DataFrame.from_records(rows, columns=[column[0] for column in cursor.description])

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads inside see one state of a run that is under way. The supervisor waits meanwhile."""
        self._db.execute("BEGIN")
        with self._db:
            yield

    def note(self, key: str, default: Any = None) -> Any:
        text = self.value("SELECT value FROM notes WHERE key = ?", key)
        return default if text is None else json.loads(text)

    def set_note(self, key: str, value: Any) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", (key, json.dumps(value)))

    def add_events(self, now: float, events: Iterable[Event]) -> None:
        rows = [(now, event.kind, event.puppet, event.step, event.detail) for event in events]
        self._db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", rows)

    def record(self, now: float, event: Event | None = None, **notes: object) -> None:
        """An event and notes, in a transaction of their own."""
        with self.transaction():
            self.add_events(now, [event] if event else [])
            for key, value in notes.items():
                self.set_note(key, value)

    def steps(self) -> tuple[Step, ...]:
        tasks = defaultdict(list)
        for step, puppet, action, args, *rest in self.rows("SELECT * FROM tasks"):
            tasks[step].append(Task(puppet, action, json.loads(args), *rest))
        return tuple(
            Step(
                name, slot, day, tuple(tasks[name]), at and time.fromisoformat(at), bool(query), bool(after_gap), wave,
                json.loads(facts),
            )
            for _, name, slot, day, at, query, after_gap, wave, facts in self.rows("SELECT * FROM steps ORDER BY seq")
        )  # fmt: skip

    def begun(self) -> int:
        """How many steps have an intent or a result. Steps are taken in order, so these are the first ones."""
        known = "EXISTS (SELECT 1 FROM attempts WHERE step = id) OR EXISTS (SELECT 1 FROM results WHERE step = id)"
        return int(self.value(f"SELECT count(*) FROM steps WHERE {known}"))

    def ended(self) -> int:
        return int(self.value("SELECT count(*) FROM steps WHERE EXISTS (SELECT 1 FROM results WHERE step = id)"))

    def replace_steps(self, steps: Sequence[Step], start: int = 0) -> None:
        """Put `steps` in place of those from index `start` on."""
        self._db.execute("DELETE FROM tasks WHERE step IN (SELECT id FROM steps WHERE seq >= ?)", (start,))
        self._db.execute("DELETE FROM steps WHERE seq >= ?", (start,))
        for seq, step in enumerate(steps, start):
            at = step.at and step.at.isoformat()
            row = (seq, step.id, step.slot, step.day, at, step.query, step.after_gap, step.wave, json.dumps(step.facts))
            self._db.execute("INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            tasks = [(t.puppet, t.action, json.dumps(t.args), t.observation, t.follows, t.extra_s) for t in step.tasks]
            self._db.executemany("INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?)", [(step.id, *task) for task in tasks])

    def attempts(self, step: str) -> dict[str, int]:
        """The number of each puppet's latest attempt."""
        rows = self.rows("SELECT puppet, max(number) FROM attempts WHERE step = ? GROUP BY puppet", step)
        return {row[0]: row[1] for row in rows}

    def add_attempt(self, step: str, puppet: str, number: int, now: float) -> None:
        self._db.execute("INSERT INTO attempts VALUES (?, ?, ?, ?)", (step, puppet, number, now))

    def add_capture(self, capture: Capture, now: float) -> None:
        row = (capture.path, capture.sha256, capture.bytes, capture.requests, json.dumps(capture.steps), now)
        self._db.execute("INSERT INTO captures VALUES (?, ?, ?, ?, ?, ?)", row)

    def set_result(
        self, step: str, puppet: str, page: Page, sent: Sequence[Sent], capture: str | None, ended_at: float
    ) -> None:
        items = []
        for component, shown in enumerate(page.lists, 1):
            rank = 0
            for position, item in enumerate(shown.items, 1):
                rank += item.ranked
                place = (step, puppet, component, position, rank if item.ranked else None, shown.heading)
                items.append((*place, item.id, item.title, item.sponsored, item.kind, json.dumps(dict(item.fields))))
        ranked = sum(item.ranked for shown in page.lists for item in shown.items)
        flags, facts = ",".join(page.flags), json.dumps(dict(page.facts))
        for table in ("results", "requests", "items"):
            self._db.execute(f"DELETE FROM {table} WHERE step = ? AND puppet = ?", (step, puppet))
        self._db.execute(
            "INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (step, puppet, page.outcome, page.reason, flags, facts, ranked, capture, ended_at),
        )
        self._db.executemany(
            "INSERT INTO requests (step, puppet, number, role, method, url, sent_at, answered_at, status, gap_s)"
            " VALUES (:step, :puppet, :number, :role, :method, :url, :sent_at, :answered_at, :status, :gap_s)",
            [
                {"step": step, "puppet": puppet, "number": number, "gap_s": None} | asdict(request)
                for number, request in enumerate(sent, 1)
            ],
        )
        self._db.executemany("INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", items)
