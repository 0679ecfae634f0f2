"""What is due, derived from plan and journal alone, so that any supervisor can take over at any step."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Mapping

from fleet.errors import UserError
from fleet.plan.steps import Step
from fleet.sites import Site
from fleet.store.absence import DROPPED, LEDGER_LOST, PROFILE_LOST, UNREACHABLE, WITH_PERSON
from fleet.store.journal import Event
from fleet.store.notes import Doing, State
from fleet.store.run import Run
from fleet.supervisor import holds
from fleet.supervisor.marks import Marks
from fleet.supervisor.outage import OutageWatch
from fleet.supervisor.pool import PuppetPool
from fleet.supervisor.routes import Routes
from fleet.supervisor.schedule import Schedule
from fleet.supervisor.setup import step_again
from fleet.supervisor.stepper import Stepper
from fleet.supervisor.waves import Waves
from fleet.wire.link import LinkDown
from proxy import heap

LOOK_AGAIN_S = 2.0


class Supervisor:
    """`busy` is held during a step."""

    def __init__(
        self,
        run: Run,
        site: Site,
        pool: PuppetPool,
        routes: Routes,
        accounts: Mapping[str, Mapping[str, str]],
        now: Callable[[], float] = time.time,
    ) -> None:
        self.run, self.site, self.pool, self.now = run, site, pool, now
        self.busy = asyncio.Lock()
        self._journal, self._routes = run.journal, routes
        self._steps = list(run.journal.steps())
        self._marks, self._outages = Marks(run), OutageWatch(run, routes, now)
        self._stepper = Stepper(run, site, pool, self._marks, self._outages, accounts, now)
        self._waves = Waves(run, pool, self._marks, self._stepper.drain, now)
        self._schedule = Schedule(run, self._steps, now)
        self._index = self._journal.ended()

    async def advance(self) -> float | None:
        """Take every step that is due. Gives the time to come back at; None once all is collected."""
        while self._index < len(self._steps):
            async with self.busy:
                if (wake_at := await self._take_next()) is not None:
                    return wake_at
        async with self.busy:
            await self._waves.retire_before(self.run.manifest.puppets[-1].wave + 1)
        return None

    async def _take_next(self) -> float | None:
        await self._start_wave(self._steps[self._index].wave)
        step = self._next_step()
        # A step that a crash interrupted may have requests out, and is collected whatever else is the matter.
        interrupted = bool(self._journal.attempts(step.id)) and self._journal.notes.put_off != step.id
        starting = step.day == 0 or self._index == 0 or self._steps[self._index - 1].day == 0
        if not interrupted and (why := holds.holdup(self.run, step, starting, self.pool.versions, self.now())):
            self._doing("held", step, why)
            return self.now() + LOOK_AGAIN_S
        gap_end = await self._gap_end(step)
        slot_begun = self._index > 0 and self._steps[self._index - 1].slot == step.slot
        slot_begun = slot_begun and bool(self._journal.attempts(self._steps[self._index - 1].id))
        before = self._steps[self._index - 1] if self._index else None
        due = 0 if interrupted else max(self._schedule.end_of_wait(step, before) or self._schedule.start(step), gap_end)
        missed = "out_of_time" if self._schedule.out_of_time(step, max(self.now(), gap_end), slot_begun) else None
        if not (interrupted or missed):
            if due > self.now():
                self._doing("waiting", step, until=due)
                return due
            absent = self._journal.notes.absent
            if outage := await self._outages.check([t.puppet for t in step.tasks if t.puppet not in absent]):
                self._doing("held", step, f"site: {outage.cause}. The run goes on by itself", outage.until)
                return min(outage.until, self.now() + LOOK_AGAIN_S)
        self._doing("stepping", step)
        ledgers = await self._stepper.take(step, self._gap_s(step), missed)
        if ledgers is not None:
            self._index += 1
            heap.trim()
            await self._routes.after_step(ledgers)
        return None

    def pause(self, reason: str) -> None:
        with self._journal.recording(self.now(), Event("paused", reason)) as notes:
            notes.paused = reason

    async def resume(self, puppet: str | None = None) -> None:
        """Lift the pause or, if there is none, the hold for an outage; or, for one puppet, let it back in."""
        if puppet is None:
            if self._journal.notes.paused:
                with self._journal.recording(self.now(), Event("resumed")) as notes:
                    notes.paused = None
            else:
                self._outages.overrule()
            return
        async with self.busy:
            reason = self._why_absent(puppet)
            if reason == WITH_PERSON:
                await (await self.pool.link(puppet)).hand_over(None)
            elif reason in (PROFILE_LOST, LEDGER_LOST) and await self._marks.lost(puppet, await self.pool.link(puppet)):
                raise UserError(f"{puppet} cannot go on ({reason}): with another history it would be another puppet")
            self._set_absent(puppet, None, "rejoined")

    async def hand_over(self, puppet: str) -> None:
        """Give the puppet's profile to a person, until `resume(puppet)`."""
        async with self.busy:
            self._why_absent(puppet)
            self._set_absent(puppet, WITH_PERSON, "person_stepped_in")
            settings = next(each.settings for each in self.run.manifest.puppets if each.name == puppet)
            await (await self.pool.link(puppet)).hand_over(self.site.start_url(settings))

    def _why_absent(self, puppet: str) -> str | None:
        """Refuses a puppet that can have no part in the rest of the run."""
        reason = self._journal.notes.absent.get(puppet)
        if puppet not in self.pool.specs:
            raise UserError(f"the run has no puppet {puppet!r}")
        if reason == DROPPED or self._index == len(self._steps):
            raise UserError(f"{puppet} has no steps left")
        self._waves.check_present(puppet)
        return reason

    def _set_absent(self, puppet: str, reason: str | None, event: str, detail: str = "") -> None:
        with self._journal.recording(self.now(), Event(event, detail, puppet)) as notes:
            notes.absent = {name: why for name, why in (notes.absent | {puppet: reason}).items() if why}

    def _next_step(self) -> Step:
        journal, index = self._journal, self._index
        after_setup = index and self._steps[index - 1].day == 0 and not journal.attempts(self._steps[index].id)
        due = after_setup and "again" not in self._steps[index].facts
        if due and (again := step_again(journal, self._steps[:index], list(journal.notes.absent))):
            with journal.transaction():
                journal.replace_steps([again, *self._steps[index:]], start=index)
            self._steps.insert(index, again)
            vars(self.run).pop("plan", None)
        return self._steps[index]

    async def _start_wave(self, wave: int) -> None:
        """Have this wave's puppets running, and those of earlier waves stored and stopped."""
        await self._waves.retire_before(wave)
        absent, names = self._journal.notes.absent, [puppet.name for puppet in self.run.manifest.wave(wave)]
        if idle := [name for name in names if name not in self.pool.links and name not in absent]:
            self._doing("starting", self._steps[self._index])
            await self.pool.start(idle)
            await asyncio.gather(*map(self._admit, idle))
        for name in [name for name in names if absent.get(name) == UNREACHABLE]:
            if await self.pool.revive(name):
                self._set_absent(name, None, "rejoined", "it answers again")

    async def _admit(self, name: str) -> None:
        """A puppet that did not start, or has lost its profile, is out before a step is spent on finding that."""
        lost = None if name in self.pool.links else UNREACHABLE
        with contextlib.suppress(LinkDown):
            lost = lost or await self._marks.lost(name, self.pool.links[name])
        if lost:
            self._set_absent(name, lost, "lost_puppet", f"{lost}; policy: {self.run.experiment.policy.lost_puppet}")

    def _gap_s(self, step: Step) -> float:
        return (step.gap_s or self.run.manifest.gap_s) if step.after_gap else 0

    async def _gap_end(self, step: Step) -> float:
        """The sidecars measure and enforce the gap; waiting here keeps browsers from hanging on held requests."""
        if not step.after_gap:
            return 0
        absent = self._journal.notes.absent
        left_s = await self.pool.gap_left_s(
            (task.puppet for task in step.tasks if task.puppet not in absent), step.slot, self._gap_s(step)
        )
        # A restored ledger may not know of the original's last query.
        return max(self.now() + left_s if left_s > 0 else 0, self._journal.notes.not_before)

    def _doing(self, state: State, step: Step, why: str | None = None, until: float | None = None) -> None:
        notes = self._journal.notes
        doing, before = Doing(state=state, step=step.id, why=why, until=until), notes.doing
        if before.model_copy(update={"until": until}) == doing and abs((until or 0) - (before.until or 0)) < 1:
            return
        kind, held_for = why and why.partition(":")[0], notes.held_for
        if state == "starting" or kind == held_for:
            notes.doing = doing
            return
        told = (None, "paused", "person")  # A pause and a lost puppet have events of their own.
        ended = [] if held_for in told else [Event("hold_ended", held_for or "", step=step.id)]
        begun = [] if kind in told else [Event("held", why or "", step=step.id)]
        with self._journal.recording(self.now(), *ended, *begun):
            notes.doing, notes.held_for = doing, kind
            self._schedule.note_hold(bool(kind))
