"""The journal: the plan, the intent before each step and the outcome after it."""

import hashlib
import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import time
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from fleet.base.task import Task
from fleet.files.whole import OWNER_ONLY
from fleet.page import Outcome, Page
from fleet.plan.choice import Card, Chosen
from fleet.plan.steps import Step
from fleet.store import migrations
from fleet.store.captures import Capture
from fleet.store.readonly import ReadOnly, connect
from fleet.store.results import Result, Row
from fleet.wire.link import Sent

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
WHOLE_STEP = ""
"""In place of a puppet, for the checksum of a step's plan."""
CAPTURES = ""
"""In place of a step, for the checksum of a capture's entry. Its path then stands in place of a puppet."""
DAMAGED = (sqlite3.DatabaseError, ValueError, TypeError)
"""What reading a damaged journal can raise: a flipped bit also changes a value's type or encoding."""
# Checksums rest on these columns, in this order.
_OF_A_TASK = (
    "SELECT outcome, reason, flags, facts, ranked, capture, ended_at FROM results WHERE step = ? AND puppet = ?",
    "SELECT number, role, method, url, sent_at, answered_at, status, gap_s FROM requests"
    " WHERE step = ? AND puppet = ? ORDER BY number",
    "SELECT component, position, rank, heading, item, title, sponsored, kind, fields FROM items"
    " WHERE step = ? AND puppet = ? ORDER BY component, position",
)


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
        self._reader = None if writable else ReadOnly(path)
        if writable:
            if not path.exists():
                path.touch(OWNER_ONLY)
            self._db = connect(path, "rw")
            if not self.rows("SELECT 1 FROM sqlite_master"):
                self._db.executescript(f"BEGIN; {files(__package__).joinpath('schema.sql').read_text()} COMMIT;")

    @property
    def outdated(self) -> bool:
        return self._read(migrations.outdated)

    def migrate(self) -> None:
        with self.transaction():
            migrations.migrate(self._db)

    def close(self) -> None:
        (self._reader or self._db).close()

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        return self._read(lambda db: db.execute(sql, values).fetchall())

    def value(self, sql: str, *values: Any) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def frame(self, sql: str) -> "pd.DataFrame":
        import pandas as pd

        columns, rows = self._tuples(sql)
        return pd.DataFrame.from_records(rows, columns=columns)

    def _tuples(self, sql: str, *values: Any) -> tuple[list[str], list[Row]]:
        def query(db: sqlite3.Connection) -> tuple[list[str], list[Row]]:
            cursor = db.cursor()
            cursor.row_factory = None
            rows = cursor.execute(sql, values).fetchall()
            return [column[0] for column in cursor.description], rows

        return self._read(query)

    def _read(self, query: Callable[[sqlite3.Connection], T]) -> T:
        return self._reader.read(query) if self._reader else query(self._db)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._reader:
            raise sqlite3.OperationalError("the journal is open for reading only")
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads inside see one state of a run that is under way. The supervisor waits meanwhile."""

        def begin(db: sqlite3.Connection) -> sqlite3.Connection:
            db.execute("BEGIN")
            db.execute("SELECT count(*) FROM sqlite_master").fetchall()  # The first read takes the lock.
            return db

        with self._read(begin):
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
                json.loads(facts), gap_s, wait_s or 0.0,
            )
            for _, name, slot, day, at, query, after_gap, wave, facts, gap_s, wait_s
            in self.rows("SELECT * FROM steps ORDER BY seq")
        )  # fmt: skip

    def begun(self) -> int:
        """How many steps have an intent or a result. Steps are taken in order, so these are the first ones."""
        known = "EXISTS (SELECT 1 FROM attempts WHERE step = id) OR EXISTS (SELECT 1 FROM results WHERE step = id)"
        return int(self.value(f"SELECT count(*) FROM steps WHERE {known}"))

    def ended(self) -> int:
        return int(self.value("SELECT count(*) FROM steps WHERE EXISTS (SELECT 1 FROM results WHERE step = id)"))

    def replace_steps(self, steps: Sequence[Step], start: int = 0) -> None:
        """Put `steps` in place of those from index `start` on."""
        for table in ("tasks", "checksums"):
            self._db.execute(f"DELETE FROM {table} WHERE step IN (SELECT id FROM steps WHERE seq >= ?)", (start,))
        self._db.execute("DELETE FROM steps WHERE seq >= ?", (start,))
        for seq, step in enumerate(steps, start):
            at = step.at and step.at.isoformat()
            row = (seq, step.id, step.slot, step.day, at, step.query, step.after_gap, step.wave, json.dumps(step.facts))
            self._db.execute(
                "INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, step.gap_s, step.wait_s)
            )
            tasks = [(t.puppet, t.action, json.dumps(t.args), t.observation, t.follows, t.extra_s) for t in step.tasks]
            self._db.executemany("INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?)", [(step.id, *task) for task in tasks])
            self._set_checksum(step.id, WHOLE_STEP)

    def attempts(self, step: str) -> dict[str, int]:
        """The number of each puppet's latest attempt."""
        rows = self.rows("SELECT puppet, max(number) FROM attempts WHERE step = ? GROUP BY puppet", step)
        return {row[0]: row[1] for row in rows}

    def add_attempt(self, step: str, puppet: str, number: int, now: float) -> None:
        self._db.execute("INSERT INTO attempts VALUES (?, ?, ?, ?)", (step, puppet, number, now))

    def choices(self, step: str) -> dict[str, Chosen]:
        rows = self.rows("SELECT puppet, source, candidates, chosen_by FROM choices WHERE step = ?", step)
        return {puppet: Chosen(source, json.loads(candidates), by) for puppet, source, candidates, by in rows}

    def add_choices(self, step: str, choices: Mapping[str, Chosen]) -> None:
        rows = [(step, puppet, each.source, json.dumps(each.candidates), each.by) for puppet, each in choices.items()]
        self._db.executemany("INSERT INTO choices VALUES (?, ?, ?, ?, ?)", rows)

    def chosen_items(self, puppet: str) -> list[str]:
        """In steps that have ended."""
        first = "json_extract(candidates, '$[0][1]')"
        chosen = f"SELECT DISTINCT {first} FROM choices JOIN results USING (step, puppet) WHERE puppet = ?"
        return [item for (item,) in self.rows(chosen, puppet) if item]

    def last_recorded(self, puppet: str, observation: str) -> tuple[str, Outcome]:
        """The latest step in which the puppet was to record a page under this name, but for those that it skipped."""
        step, outcome = self.rows(
            "SELECT step, outcome FROM steps CROSS JOIN tasks ON step = id JOIN results USING (step, puppet)"
            " WHERE puppet = ? AND observation = ? ORDER BY outcome = 'skipped', seq DESC LIMIT 1",
            puppet, observation,
        )[0]  # fmt: skip
        return step, Outcome(outcome)

    def cards(self, step: str, puppet: str) -> list[Card]:
        rows = self.rows(
            "SELECT fields, item, rank, position, heading, title, sponsored, kind FROM items"
            " WHERE step = ? AND puppet = ? ORDER BY component, position",
            step, puppet,
        )  # fmt: skip
        cards = [dict(row) for row in rows]
        return [json.loads(card.pop("fields")) | card | {"sponsored": bool(card["sponsored"])} for card in cards]

    def add_capture(self, capture: Capture, now: float) -> None:
        row = (capture.path, capture.sha256, capture.bytes, capture.requests, json.dumps(capture.steps), now)
        self._db.execute("INSERT INTO captures VALUES (?, ?, ?, ?, ?, ?)", row)
        self._set_checksum(CAPTURES, capture.path)

    def set_result(
        self, step: str, puppet: str, page: Page, sent: Sequence[Sent], capture: str | None, ended_at: float
    ) -> None:
        result, task = Result.of(page, sent), (step, puppet)
        for table in ("results", "requests", "items"):
            self._db.execute(f"DELETE FROM {table} WHERE step = ? AND puppet = ?", task)
        self._db.execute(
            "INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*task, result.outcome, result.reason, result.flags, result.facts, result.ranked, capture, ended_at),
        )
        for table, rows in (("requests", result.requests), ("items", result.items)):
            if rows:
                marks = ", ".join("?" * len(rows[0]))
                self._db.executemany(f"INSERT INTO {table} VALUES (?, ?, {marks})", [(*task, *row) for row in rows])
        self._set_checksum(*task)

    def result(self, step: str, puppet: str) -> Result | None:
        results, requests, items = self._rows_of(step, puppet)
        if not results:
            return None
        outcome, reason, flags, facts, ranked = results[0][:5]
        return Result(outcome, reason, flags, facts, ranked, tuple(requests), tuple(items))

    def ended_at(self, step: str, puppet: str) -> float | None:
        at: float | None = self.value("SELECT ended_at FROM results WHERE step = ? AND puppet = ?", step, puppet)
        return at

    def last_end(self, step: str) -> float | None:
        at: float | None = self.value("SELECT max(ended_at) FROM results WHERE step = ?", step)
        return at

    def hand_overs(self) -> list[tuple[str, float, float]]:
        """Each time that a person had a puppet, as (puppet, from, until)."""
        back = "SELECT min(time) FROM events WHERE kind = 'rejoined' AND puppet = lent.puppet AND rowid > lent.rowid"
        rows = self.rows(f"SELECT puppet, time, ({back}) FROM events AS lent WHERE kind = 'person_stepped_in'")
        return [(puppet, start, math.inf if end is None else end) for puppet, start, end in rows]

    def recommended(self, width: int | None = None) -> list[str]:
        """The items of a tree's nodes down to the rank `width`; or, without it, all that any page ranked."""
        if width is None:
            return [item for (item,) in self.rows("SELECT DISTINCT item FROM items WHERE rank NOT NULL")]
        nodes = "items JOIN tasks USING (step, puppet) WHERE observation = 'node' AND rank <= ?"
        return [item for (item,) in self.rows(f"SELECT DISTINCT item FROM {nodes}", width)]

    def capture_times(self) -> dict[str, float]:
        """When each capture was written, by its path."""
        return dict(self._tuples("SELECT path, written_at FROM captures ORDER BY rowid")[1])

    def checksums(self, step: str) -> dict[str, str]:
        """By puppet, as they were when the rows were written. Rows of format 1 have none."""
        return dict(self._tuples("SELECT puppet, sha256 FROM checksums WHERE step = ?", step)[1])

    def checksum(self, step: str, puppet: str) -> str:
        """Of the rows as they are now."""
        if step == CAPTURES:
            rows = [self._tuples("SELECT * FROM captures WHERE path = ?", puppet)[1]]
        elif puppet == WHOLE_STEP:
            queries = ("SELECT * FROM steps WHERE id = ?", "SELECT * FROM tasks WHERE step = ? ORDER BY puppet")
            rows = [list(map(_as_written, self._tuples(sql, step)[1])) for sql in queries]
        else:
            rows = self._rows_of(step, puppet)
        return hashlib.sha256(json.dumps([step, puppet, rows], default=repr).encode()).hexdigest()

    def _set_checksum(self, step: str, puppet: str) -> None:
        self._db.execute("REPLACE INTO checksums VALUES (?, ?, ?)", (step, puppet, self.checksum(step, puppet)))

    def _rows_of(self, step: str, puppet: str) -> list[list[Row]]:
        return [self._tuples(sql, step, puppet)[1] for sql in _OF_A_TASK]


def _as_written(row: Row) -> Row:
    """Without the empty columns at its end, so that a migration that adds one changes no checksum."""
    while row and row[-1] is None:
        row = row[:-1]
    return row
