"""When steps are due. Times of day follow the experiment's time zone; gaps are elapsed time."""

import itertools
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from fleet.plan.steps import Step


class Timetable:
    """A phase, or a wave, takes the time that it needs: the next begins at its time of day once that one is over."""

    def __init__(self, steps: Sequence[Step], zone: ZoneInfo) -> None:
        self._zone = zone
        self._next_timed: dict[str, Step] = {}
        openers: list[Step] = []
        for _, phase in itertools.groupby(steps, key=lambda step: (step.wave, step.facts.get("phase"))):
            timed = list(itertools.dropwhile(lambda step: not step.at, phase))
            openers += timed[:1]
            following = None
            for step in reversed(timed):
                if following and step.day:
                    self._next_timed[step.id] = following
                if step.at:
                    following = step
        self._first, self._later_openers = next(iter(openers), None), {step.id for step in openers[1:]}

    def first_day(self, now: float) -> date:
        """Such that the first time of day is the next to come."""
        today = datetime.fromtimestamp(now, self._zone).date() - timedelta(
            days=self._first.day - 1 if self._first else 0
        )
        start = self._first and self.start(self._first, today)
        return today + timedelta(days=1) if start and start < now else today

    def opens_phase(self, step: Step) -> bool:
        return step.id in self._later_openers

    def runs_out(self, step: Step) -> bool:
        return step.id in self._next_timed

    def start(self, step: Step, first_day: date) -> float | None:
        """The instant of the step's time of day, if it has one."""
        if step.at is None:
            return None
        return datetime.combine(first_day + timedelta(days=step.day - 1), step.at, self._zone).timestamp()

    def end(self, step: Step, first_day: date) -> float | None:
        """When the time for this step runs out, because the next one with a time of day is due."""
        following = self._next_timed.get(step.id)
        return self.start(following, first_day) if following else None
