"""When a run's steps are due by the calendar, given the time that it has skipped or spent on hold."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta

from fleet.plan.steps import Step
from fleet.plan.timetable import Timetable
from fleet.store import queries
from fleet.store.journal import Event
from fleet.store.run import Run

LATE_S = 60
POSTPONE_S = 12 * 3600
"""From then on, the next day's time of day is the nearer."""


class Schedule:
    """Time on hold is made up: no slot is missed for it, and a day that it pushes far back starts a day later."""

    def __init__(self, run: Run, steps: Sequence[Step], now: Callable[[], float]) -> None:
        self._run, self._journal, self._now = run, run.journal, now
        self._timetable = Timetable(steps, run.experiment.zone)
        self._day_openers = {(step.wave, step.day): step.id for step in reversed(steps) if step.at}

    def end_of_wait(self, step: Step, before: Step | None) -> float:
        """0 once the pause before the step is over. A rehearsal skips it, as it does the idle hours."""
        journal, now = self._journal, self._now()
        if not step.wait_s or journal.notes.waited_for == step.id:
            return 0
        ends = [task.ended_at for task in queries.ended_tasks(journal, before.id)] if before else []
        left_s = max(ends, default=self._run.manifest.created) + step.wait_s - now
        if left_s > 0 and not self._run.manifest.simulated:
            return now + left_s
        with journal.recording(now) as notes:
            notes.waited_for, notes.skipped_s = step.id, notes.skipped_s + max(left_s, 0)
        return 0

    def start(self, step: Step) -> float:
        """When the step's time of day comes; 0 if it has none. A rehearsal skips the idle hours before it."""
        if step.at is None:
            return 0
        journal, now = self._journal, self._now()
        skipped_s = journal.notes.skipped_s
        start = (self._timetable.start(step, self._first_day()) or 0) - skipped_s
        held_s = self._held_s()
        pushed = held_s and self._day_openers[step.wave, step.day] == step.id and now - start > POSTPONE_S
        opens = self._timetable.opens_phase(step) and now - start > self._run.experiment.policy.late_s
        if pushed or (opens and not journal.attempts(step.id)):
            first_day = self._first_day()
            while (self._timetable.start(step, first_day) or 0) - skipped_s < now:
                first_day += timedelta(days=1)
            detail = f"{'after a hold, ' * bool(pushed)}day {step.day} is {first_day + timedelta(days=step.day - 1)}"
            with journal.recording(now, Event("postponed", detail, step=step.id)) as notes:
                notes.first_day = first_day
            return self.start(step)
        if held_s and start > now:
            with journal.recording(now) as notes:
                notes.held_s, notes.held_since = 0.0, None
        if self._run.manifest.simulated and start > now:
            journal.notes.skipped_s += start - now
            return 0
        if now - start > LATE_S and all(event.step != step.id for event in journal.events("late_slot")):
            detail = f"{now - start:.0f} s late; policy: {self._run.experiment.policy.missed_slot}"
            journal.add_events(now, [Event("late_slot", detail, step=step.id)])
        return start

    def out_of_time(self, step: Step, earliest: float, slot_begun: bool) -> bool:
        rules, journal = self._run.experiment.policy, self._journal
        if rules.missed_slot == "wait" or not self._timetable.runs_out(step):
            return False
        end = self._timetable.end(step, self._first_day())
        study_time = earliest + journal.notes.skipped_s - self._held_s()
        return end is not None and study_time > end + slot_begun * rules.late_s

    def note_hold(self, on_hold: bool) -> None:
        """Belongs in the transaction that begins or ends a hold."""
        self._journal.notes.held_s = self._held_s()
        self._journal.notes.held_since = self._now() if on_hold else None

    def _held_s(self) -> float:
        """Since the fleet was last on time."""
        since = self._journal.notes.held_since
        return self._journal.notes.held_s + (max(0.0, self._now() - since) if since else 0.0)

    def _first_day(self) -> date:
        notes = self._journal.notes
        if (first := notes.first_day) is None:
            notes.first_day = first = self._timetable.first_day(self._now() + notes.skipped_s)
        return first
