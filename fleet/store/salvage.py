"""A new journal in place of a damaged one, with whatever can still be read of the old."""

import json
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

from fleet.base.task import Task
from fleet.errors import UserError
from fleet.files.whole import digest
from fleet.page import Outcome, Page
from fleet.plan.choice import Chosen
from fleet.plan.steps import Step
from fleet.store import checksums
from fleet.store.captures import UNREADABLE, Capture, capture_paths, read_warc, step_of, survey, unpack
from fleet.store.checksums import CAPTURES, CHOICES, PLAN
from fleet.store.database import DAMAGED
from fleet.store.journal import Event, Journal
from fleet.store.manifest import Manifest
from fleet.store.run import JOURNAL

RECORD_LOST = Page(Outcome.MISSED, "record_lost")
PAUSE = "the journal was rebuilt, so look at the puppets and the timetable first"
_OF_A_RESULT = ("results", "requests", "items", "checksums")


def salvage(folder: Path, manifest: Manifest, compile_steps: Callable[[], Sequence[Step]]) -> Path | None:
    """Gives where the old file is kept. Results that were lost are left for the captures to fill in."""
    path, draft = folder / JOURNAL, folder / f".{JOURNAL}.rebuilt"
    draft.unlink(missing_ok=True)
    with closing(_Remains(path)) as old, closing(Journal(draft, writable=True)) as new, new.transaction():
        captures, asked, began = _read_captures(folder)
        steps = old.plan()
        if not steps or _misfit(steps, asked):
            steps = _with_repeats(compile_steps(), asked)
        if step := _misfit(steps, asked):
            raise UserError(
                f"{path}: its plan is lost, and the experiment now gives another ({step} differs from its capture); "
                "use the release that made the run, or `fleet restore`"
            )
        new.replace_steps(steps)
        _copy_remains(old, new, steps, set(capture_paths(folder)))
        entered = {capture.path for capture in new.captures()}
        for capture in captures:
            if capture.path not in entered:
                step = step_of(capture.path)
                new.add_capture(capture, max(began.get(step or "", {}).values(), default=manifest.created))
        _fill_in(new, manifest, steps, asked, began)
    kept = folder / f"journal-damaged-{time.strftime('%Y%m%d-%H%M%S')}.sqlite"
    if existed := path.exists():
        path.replace(kept)
    # SQLite would play the old file's unfinished write back into the new one.
    with suppress(FileNotFoundError):
        path.with_name(f"{path.name}-journal").replace(kept.with_name(f"{kept.name}-journal"))
    draft.replace(path)
    return kept if existed else None


class _Remains:
    """A damaged journal, which gives what it can."""

    def __init__(self, path: Path) -> None:
        self._journal = Journal(path) if path.is_file() else None

    def close(self) -> None:
        if self._journal:
            self._journal.close()

    def rows(self, table: str, where: str = "true", *values: Any) -> list[sqlite3.Row]:
        with suppress(*DAMAGED):
            return self._journal.rows(f"SELECT * FROM {table} WHERE {where}", *values) if self._journal else []
        return []

    def in_parts(self, table: str) -> Iterator[sqlite3.Row]:
        """Row by row if need be, so that a damaged page costs only its own."""
        if whole := self.rows(table):
            yield from whole
            return
        number, misses = 0, 0
        while misses < 1000:  # More than fit on a page.
            found = self.rows(table, "rowid = ?", number := number + 1)
            misses = 0 if found else misses + 1
            yield from found

    def plan(self) -> Sequence[Step]:
        """Empty unless all of it is as it was written."""
        if journal := self._journal:
            with suppress(*DAMAGED):
                steps, last = journal.steps(), journal.value("SELECT max(seq) FROM steps")
                sums = {step: sha256 for step, _, sha256 in self.rows("checksums", "puppet = ?", PLAN)}
                if last == len(steps) - 1 and all(checksums.current(journal, s, PLAN) == sums[s] for s in sums):
                    return steps
        return ()


def _read_captures(folder: Path) -> tuple[list[Capture], dict[str, dict[str, Task]], dict[str, dict[str, float]]]:
    """Those that can be read; and by step and puppet, what was asked and when it was first sent."""
    captures, asked, began = [], {}, {}
    for name in capture_paths(folder):
        file = folder / name
        try:
            warc = read_warc(file)
        except UNREADABLE:
            continue
        requests, steps = survey(warc)
        captures.append(Capture(name, digest(file), file.stat().st_size, requests, steps))
        if step := step_of(name):
            records, written = unpack(warc), file.stat().st_mtime
            asked[step] = {puppet: record.task for puppet, record in records.items()}
            began[step] = {puppet: r.sent[0].sent_at if r.sent else written for puppet, r in records.items()}
    return captures, asked, began


def _misfit(steps: Sequence[Step], asked: Mapping[str, Mapping[str, Task]]) -> str | None:
    """The first captured step in which something else was asked than the plan says."""

    def essence(task: Task) -> str:
        filled_in = ("candidates", "viewed", *["item"] * bool(task.follows))
        args = {key: value for key, value in task.args.items() if key not in filled_in}
        return json.dumps([task.puppet, task.action, args, task.observation, task.follows], sort_keys=True)

    planned = {step.id: set(map(essence, step.tasks)) for step in steps if step.id in asked}
    return next(
        (step for step in asked if not set(map(essence, asked[step].values())) <= planned.get(step, set())), None
    )


def _with_repeats(planned: Sequence[Step], asked: Mapping[str, Mapping[str, Task]]) -> list[Step]:
    """Setting up that was done again has steps of its own, which no experiment gives."""
    steps = []
    for step in planned:
        steps.append(step)
        tries = 1
        while step.day == 0 and (name := f"{step.id}-again{tries}") in asked:
            facts = {**step.facts, "again": step.id}
            steps.append(replace(step, id=name, tasks=tuple(asked[name].values()), facts=facts))
            tries += 1
    return steps


def _copy_remains(old: _Remains, new: Journal, steps: Sequence[Step], on_disk: Collection[str]) -> None:
    def put(table: str, rows: Sequence[sqlite3.Row]) -> None:
        new.insert(table, list(map(tuple, rows)), "INSERT OR IGNORE")

    put("events", list(old.in_parts("events")))
    put("captures", list(old.in_parts("captures")))
    sums = {row["puppet"]: row for row in old.rows("checksums", "step = ?", CAPTURES)}
    for path in new.column("SELECT path FROM captures"):
        if path in sums and sums[path]["sha256"] == checksums.current(new, CAPTURES, path):
            put("checksums", [sums[path]])
        elif path in sums or (sums and path not in on_disk):
            new.rows("DELETE FROM captures WHERE path = ?", path)
    put("notes", old.rows("notes", "json_valid(value)"))
    for key in new.notes.unreadable():
        new.rows("DELETE FROM notes WHERE key = ?", key)
    for step in steps:
        for table in ("attempts", "choices"):
            put(table, old.rows(table, "step = ?", step.id))
        vouched = old.rows("checksums", "step = ? AND puppet = ?", step.id, CHOICES)
        if vouched and vouched[0]["sha256"] == checksums.current(new, step.id, CHOICES):
            put("checksums", vouched)
        else:
            new.rows("DELETE FROM choices WHERE step = ?", step.id)
        for table in _OF_A_RESULT:
            rows = old.rows(table, "step = ?", step.id)
            put(table, [row for row in rows if any(row["puppet"] == task.puppet for task in step.tasks)])


def _fill_in(
    new: Journal,
    manifest: Manifest,
    steps: Sequence[Step],
    asked: Mapping[str, Mapping[str, Task]],
    began: Mapping[str, Mapping[str, float]],
) -> None:
    """What the supervisor needs to go on: every task up to the last captured one has ended."""
    now, known = time.time(), {*new.column("SELECT DISTINCT step FROM results"), *asked}
    ended = max((number for number, step in enumerate(steps, 1) if step.id in known), default=0)
    captured = {step_of(each.path): (each.path, each.written_at) for each in new.captures()}
    at = manifest.created
    for step in steps[:ended]:
        path, at = captured.get(step.id, (None, at))
        tried = new.attempts(step.id)
        if (choosing := [task for task in step.tasks if task.follows]) and not new.choices(step.id):
            done = [asked.get(step.id, {}).get(task.puppet, task) for task in choosing]
            new.add_choices(step.id, {t.puppet: Chosen(None, t.args.get("candidates", []), "recovered") for t in done})
        for name in (task.puppet for task in step.tasks):
            took_part = name in asked.get(step.id, ())
            if took_part and name not in tried:
                new.add_attempt(step.id, name, 1, began[step.id][name])
            if new.result(step.id, name) is None:
                new.set_result(step.id, name, RECORD_LOST, (), path if took_part else None, at)
    timed = next((step for step in reversed(steps[:ended]) if step.at and began.get(step.id)), None)
    if timed and new.notes.first_day is None:
        new.notes.first_day = _first_day(timed, min(began[timed.id].values()), manifest)
    if ended < len(steps) and new.notes.collected is None:
        new.notes.paused = new.notes.paused or PAUSE
    elif not new.rows("SELECT 1 FROM notes WHERE key = 'doing'"):
        new.notes.collected = new.notes.collected or at
    new.add_events(now, [Event("journal_rebuilt", "from the captures and what was left of the damaged one")])


def _first_day(step: Step, began: float, manifest: Manifest) -> date:
    """As the last time of day that was kept gives it."""
    assert step.at
    moment = datetime.fromtimestamp(began, manifest.experiment.zone)
    return moment.date() - timedelta(days=step.day - 1 + (moment.time() < step.at))
