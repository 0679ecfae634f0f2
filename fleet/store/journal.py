"""The journal: the plan, the intent before each step and the outcome after it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import time

from fleet.base.task import Task
from fleet.page import Page
from fleet.plan.choice import Chosen
from fleet.plan.steps import Step
from fleet.store import checksums
from fleet.store.captures import Capture
from fleet.store.database import Database
from fleet.store.notes import Notes
from fleet.store.results import Result
from fleet.wire.link import Sent


@dataclass(frozen=True, slots=True)
class Event:
    """Something that a reader of the report should know of. It gets its `time` as it is stored."""

    kind: str
    detail: str = ""
    puppet: str | None = None
    step: str | None = None
    time: float = 0.0


class Journal(Database):
    """What is written, and read back as it was. `queries` and `items` have what is asked of it."""

    @property
    def notes(self) -> Notes:
        return Notes(self)

    def events(self, kind: str | None = None, skip: int = 0) -> list[Event]:
        sql = "SELECT * FROM events WHERE ?1 IS NULL OR kind = ?1 ORDER BY rowid LIMIT -1 OFFSET ?2"
        return self.records(Event, sql, kind, skip)

    def add_events(self, now: float, events: Iterable[Event]) -> None:
        self.insert("events", [(now, event.kind, event.puppet, event.step, event.detail) for event in events])

    @contextmanager
    def recording(self, now: float, *events: Event) -> Iterator[Notes]:
        """A transaction that holds these events."""
        with self.transaction():
            self.add_events(now, events)
            yield self.notes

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
        for table in ("tasks", "choices", "checksums"):
            self.rows(f"DELETE FROM {table} WHERE step IN (SELECT id FROM steps WHERE seq >= ?)", start)
        self.rows("DELETE FROM steps WHERE seq >= ?", start)
        for seq, step in enumerate(steps, start):
            row = (seq, step.id, step.slot, step.day, step.at and step.at.isoformat(), step.query, step.after_gap)
            self.insert("steps", [(*row, step.wave, json.dumps(step.facts), step.gap_s, step.wait_s)])
            tasks = [(t.puppet, t.action, json.dumps(t.args), t.observation, t.follows, t.extra_s) for t in step.tasks]
            self.insert("tasks", [(step.id, *task) for task in tasks])
            checksums.store(self, step.id, checksums.PLAN)

    def attempts(self, step: str) -> dict[str, int]:
        """The number of each puppet's latest attempt."""
        return dict(self.tuples("SELECT puppet, max(number) FROM attempts WHERE step = ? GROUP BY puppet", step)[1])

    def add_attempt(self, step: str, puppet: str, number: int, now: float) -> None:
        self.insert("attempts", [(step, puppet, number, now)])

    def choices(self, step: str) -> dict[str, Chosen]:
        rows = self.rows("SELECT puppet, source, candidates, chosen_by FROM choices WHERE step = ?", step)
        return {puppet: Chosen(source, json.loads(candidates), by) for puppet, source, candidates, by in rows}

    def add_choices(self, step: str, choices: Mapping[str, Chosen]) -> None:
        self.insert("choices", [(step, name, c.source, json.dumps(c.candidates), c.by) for name, c in choices.items()])
        checksums.store(self, step, checksums.CHOICES)

    def captures(self, skip: int = 0) -> list[Capture]:
        """In the order in which they were written."""
        rows = self.rows("SELECT * FROM captures ORDER BY rowid LIMIT -1 OFFSET ?", skip)
        return [
            Capture(path, sha256, size, n, tuple(json.loads(steps)), at) for path, sha256, size, n, steps, at in rows
        ]

    def add_capture(self, capture: Capture, now: float) -> None:
        row = (capture.path, capture.sha256, capture.bytes, capture.requests, json.dumps(capture.steps), now)
        self.insert("captures", [row])
        checksums.store(self, checksums.CAPTURES, capture.path)

    def result(self, step: str, puppet: str) -> Result | None:
        results, requests, items = checksums.task_rows(self, step, puppet)
        if not results:
            return None
        outcome, reason, flags, facts, ranked, _, ended_at = results[0]
        return Result(outcome, reason, flags, facts, ranked, tuple(requests), tuple(items), ended_at)

    def set_result(
        self, step: str, puppet: str, page: Page, sent: Sequence[Sent], capture: str | None, ended_at: float
    ) -> None:
        result = Result.of(page, sent)
        own = (result.outcome, result.reason, result.flags, result.facts, result.ranked, capture, ended_at)
        for table, rows in (("results", (own,)), ("requests", result.requests), ("items", result.items)):
            self.rows(f"DELETE FROM {table} WHERE step = ? AND puppet = ?", step, puppet)
            self.insert(table, [(step, puppet, *row) for row in rows])
        checksums.store(self, step, puppet)
