"""One step, from its intent in the journal to its results."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from fleet.base.task import AGENT_ACTIONS, Task
from fleet.page import Outcome, Page
from fleet.plan.steps import Step
from fleet.sites import Site
from fleet.store.absence import LEDGER_LOST, UNREACHABLE
from fleet.store.captures import Capture, Record, pack, write_capture
from fleet.store.journal import Event
from fleet.store.reading import read_record
from fleet.store.run import Run
from fleet.supervisor import limits, locations, policy
from fleet.supervisor.barrier import Barrier
from fleet.supervisor.choices import with_choices
from fleet.supervisor.marks import Marks
from fleet.supervisor.outage import OutageWatch
from fleet.supervisor.pool import PuppetPool
from fleet.supervisor.task_runner import TaskRunner
from fleet.supervisor.trouble import Trouble, shared_trouble
from fleet.wire.link import Arming, Ledger, LinkDown, Report, Spooled


class Stepper:
    def __init__(
        self,
        run: Run,
        site: Site,
        pool: PuppetPool,
        marks: Marks,
        outages: OutageWatch,
        accounts: Mapping[str, Mapping[str, str]],
        now: Callable[[], float],
    ) -> None:
        self._run, self._site, self._pool, self._accounts, self._now = run, site, pool, accounts, now
        self._journal, self._marks, self._outages = run.journal, marks, outages
        self._settings = {puppet.name: puppet.settings for puppet in run.manifest.puppets}

    async def take(self, step: Step, gap_s: float, missed: str | None = None) -> list[Ledger] | None:
        """Carry the step out, or go on with it after a crash. With `missed` (a reason), nothing more is sent.

        Gives None if the step is put off, because nothing of it could reach the site.
        """
        journal, absent = self._journal, self._journal.notes.absent
        numbers, put_off = journal.attempts(step.id), journal.notes.put_off == step.id
        tasks, excused = [], {}
        planned, idle = with_choices(self._run, self._site, step)
        for task in planned:
            reason = missed or absent.get(task.puppet)
            page = Page(Outcome.MISSED, reason) if reason else idle.get(task.puppet)
            if page and (put_off or task.puppet not in numbers):
                excused[task.puppet] = page
            else:
                tasks.append(task)
        with journal.transaction():
            journal.notes.put_off = None
            for name in (task.puppet for task in tasks if task.puppet not in numbers):
                journal.add_attempt(step.id, name, 1, self._now())

        runners, barrier = self._runners(step, tasks, numbers, gap_s, may_send=missed is None)
        await self._pool.compare_clocks(runner.task.puppet for runner in runners if runner.arming.pattern)
        running = [asyncio.create_task(runner.run()) for runner in runners]
        try:
            records = await asyncio.gather(*running)
        finally:
            for each in running:  # After a failure the step is taken up again, and these must not go on beside it.
                each.cancel()
        lost = {runner.task.puppet: runner.lost for runner in runners if runner.lost}
        spools = await self._spools(t.puppet for t in tasks if lost.get(t.puppet) not in (UNREACHABLE, LEDGER_LOST))
        records = [replace(r, traffic=spools[r.task.puppet].warc) if r.task.puppet in spools else r for r in records]
        path = f"captures/d{step.day:02}/{step.id}.warc.zst"
        capture, pages = await asyncio.to_thread(self._store_then_read, step, path, records, spools)
        ledgers = {runner.task.puppet: runner.ledger for runner in runners}
        if not missed and await self._put_off(step, runners, pages):
            (self._run.folder / path).unlink()  # The spools keep its traffic for the step's real capture.
            return None

        links = self._pool.links
        await asyncio.gather(*(self._marks.advance(name, links[name]) for name in spools if name in links))
        rules, puppets = self._run.experiment.policy, self._run.manifest.wave(step.wave)
        trouble, now = shared_trouble(step.id, records, pages), self._now()
        # Setting up that an outage spoilt is done again after the hold, and needs no person.
        judged = {} if trouble and step.day == 0 else pages
        ruling = policy.rule(rules, puppets, step, judged, absent, barrier.stragglers, lost)
        failures = policy.judge_watches(ruling, rules, step, pages, journal.notes.failed_watches)
        with journal.transaction():
            for name, page in excused.items():
                journal.set_result(step.id, name, page, (), None, now)
            for record in records:
                journal.set_result(step.id, record.task.puppet, pages[record.task.puppet], record.sent or (), path, now)
            self._enter(capture, spools)
            journal.add_events(now, [event for runner in runners for event in _events(runner)] + ruling.events)
            if missed:
                journal.add_events(now, [Event("missed_slot", f"{missed}; policy: go_on", step=step.id)])
            if trouble or any(record.sent for record in records):
                self._outages.step_ended(trouble)
            if ruling.pause:
                journal.notes.paused = ruling.pause
            journal.notes.absent = ruling.absent
            journal.notes.failed_watches = failures
            locations.note(journal, self._pool.pairs, records, step.id, now)
            locations.note_refused_hosts(journal, ledgers)
            limits.count(self._run, step, ledgers)
            self._marks.save()
        await self._forget(spools, {runner.task.puppet: runner.attempt for runner in runners})
        return list(ledgers.values())

    async def _put_off(self, step: Step, runners: Sequence[TaskRunner], pages: Mapping[str, Page]) -> bool:
        """Once one key request has left, the step stands: the others could no longer be in lock-step with it."""
        undone = [runner for runner in runners if not pages[runner.task.puppet].outcome.usable]
        if not undone or any(runner.ledger.sent for runner in runners):
            return False
        trouble = next((runner.trouble for runner in runners if runner.trouble), None)
        if 2 * sum(runner.lost == UNREACHABLE for runner in runners) > len(runners):
            trouble = Trouble("most puppets cannot be started")
        elif not (trouble := trouble or await self._explain(undone[0].task.puppet, Report(), undone[0].ledger)):
            return False
        with self._journal.recording(self._now(), Event("put_off", trouble.cause, step=step.id)):
            for runner in undone:
                if runner.lost != UNREACHABLE:
                    self._journal.add_attempt(step.id, runner.task.puppet, runner.number + 1, self._now())
            self._journal.notes.put_off = step.id
            self._journal.notes.spared = {step.id: {runner.task.puppet: runner.number for runner in undone}}
            limits.count(self._run, step, {runner.task.puppet: runner.ledger for runner in runners})
            self._outages.put_off(trouble)
        return True

    async def _explain(self, name: str, report: Report, ledger: Ledger) -> Trouble | None:
        if limits.reached(self._run, ledger, self._now()):
            return Trouble(f"{name} has reached its limits")
        return await self._outages.explain(name, report, ledger)

    async def drain(self, names: Iterable[str]) -> set[str]:
        """Store what pages have sent since their last step. Gives the puppets whose sidecars answered."""
        spools = await self._spools(names)
        if warc := b"".join(spool.warc for spool in spools.values()):
            capture = self._write(f"captures/last-{len(self._journal.captures())}.warc.zst", warc, spools)
            with self._journal.transaction():
                self._enter(capture, spools)
            await self._forget(spools, {})
        return set(spools)

    def _runners(
        self, step: Step, tasks: Sequence[Task], numbers: Mapping[str, int], gap_s: float, may_send: bool
    ) -> tuple[list[TaskRunner], Barrier]:
        def retry(name: str, number: int, cause: str) -> None:
            with self._journal.recording(self._now(), Event("retry", cause, name, step.id)):
                self._journal.add_attempt(step.id, name, number, self._now())

        rules = self._run.experiment.policy
        patience_s = rules.patience_s
        on_site = (task for task in tasks if task.action not in AGENT_ACTIONS)
        keys = {task.puppet: self._site.key_request(task, self._settings[task.puppet]) for task in on_site}
        barrier = Barrier((name for name, key in keys.items() if key), patience_s, self._now)
        runners, spared = [], self._journal.notes.spared.get(step.id, {})
        for task in tasks:
            key = keys.get(task.puppet)
            arming = Arming(step.id, step.slot, key.pattern if key else None, step.query, gap_s)
            deadline_s = (patience_s if key else 0) + rules.step_s + task.extra_s
            secrets = self._accounts.get(task.puppet, {}) if task.action == "sign_in" else {}
            number, taken_over = numbers.get(task.puppet, 1), task.puppet in numbers
            runners.append(
                TaskRunner(
                    self._pool, self._marks, barrier, task, arming, number, deadline_s, secrets, retry, self._explain,
                    spared.get(task.puppet, 0), may_send, taken_over,
                )
            )  # fmt: skip
        return runners, barrier

    async def _spools(self, names: Iterable[str]) -> dict[str, Spooled]:
        """A sidecar that dies just now is restarted: its responses may be all there is of a page."""
        cursors = self._journal.notes.cursors

        async def pull(name: str) -> Spooled:
            cursor, parts = cursors.get(name, 0), []
            link = self._pool.links.get(name) or await self._pool.link(name)
            while (part := await link.spooled(cursor)).warc:
                parts.append(part)
                cursor = part.cursor
            steps = tuple(step for part in parts for step in part.steps)
            return Spooled(b"".join(part.warc for part in parts), steps, sum(p.requests for p in parts), cursor)

        async def pull_twice(name: str) -> Spooled | None:
            for _ in range(2):
                try:
                    return await pull(name)
                except LinkDown:
                    await self._pool.reset(name)
            return None

        names = list(names)
        spools = await asyncio.gather(*map(pull_twice, names))
        return {name: spool for name, spool in zip(names, spools, strict=True) if spool}

    def _store_then_read(
        self, step: Step, path: str, records: Sequence[Record], spools: Mapping[str, Spooled]
    ) -> tuple[Capture | None, dict[str, Page]]:
        if not records:
            return None, {}
        capture = self._write(path, b"".join(pack(step.id, records, self._run.manifest.simulated)), spools, step.id)
        pages = {r.task.puppet: read_record(self._site, self._settings[r.task.puppet], step.id, r) for r in records}
        return capture, pages

    def _write(self, path: str, warc: bytes, spools: Mapping[str, Spooled], *own: str) -> Capture:
        steps = sorted({*own, *(step for spool in spools.values() for step in spool.steps)})
        return write_capture(self._run.folder, path, warc, sum(spool.requests for spool in spools.values()), steps)

    def _enter(self, capture: Capture | None, spools: Mapping[str, Spooled]) -> None:
        if capture:
            self._journal.add_capture(capture, self._now())
        self._journal.notes.cursors |= {name: spool.cursor for name, spool in spools.items()}

    async def _forget(self, spools: Mapping[str, Spooled], attempts: Mapping[str, str]) -> None:
        async def forget(name: str) -> None:
            with contextlib.suppress(LinkDown):  # The next step's cursor covers these records too.
                await self._pool.links[name].forget(spools[name].cursor, attempts.get(name))

        await asyncio.gather(*map(forget, spools))


def _events(runner: TaskRunner) -> list[Event]:
    refused = sorted(set(runner.ledger.refused))
    guard = [Event("refused", "; ".join(refused)[:500], runner.task.puppet, runner.arming.step)] if refused else []
    return runner.events + guard
