"""What a plan will take in time and requests, and whether it fits its days and the memory."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from fleet.base.task import AGENT_ACTIONS
from fleet.errors import UserError
from fleet.experiment.arms import arm_count, puppet_count
from fleet.experiment.model import Experiment
from fleet.plan.room import PUPPET_BYTES, RESERVED_BYTES
from fleet.plan.steps import Plan, Step
from fleet.plan.timetable import Timetable

STEP_S = 15  # An allowance for a live site.
DAY_S = 86_400


@dataclass(frozen=True, slots=True)
class Stretch:
    """The steps from one time of day to the next. `seconds` counts every watch at its cap."""

    day: int
    at: time | None
    steps: tuple[Step, ...]
    seconds: float


@dataclass(frozen=True, slots=True)
class Estimate:
    stretches: tuple[Stretch, ...]
    observations: dict[str, int]
    requests: dict[str, int]


def estimate(plan: Plan) -> Estimate:
    tasks = [task for _, task in plan.tasks()]
    requests = Counter(task.action for task in tasks if task.action not in AGENT_ACTIONS)
    return Estimate(
        _stretches(plan),
        dict(Counter(task.observation for task in tasks if task.observation).most_common()),
        dict(requests),
    )


def _stretches(plan: Plan) -> tuple[Stretch, ...]:
    groups: list[list[Step]] = []
    for step in plan.steps:
        if step.at or not groups:
            groups.append([])
        groups[-1].append(step)
    return tuple(Stretch(steps[0].day, steps[0].at, tuple(steps), _seconds(steps, plan.gap_s)) for steps in groups)


def _idle_s(steps: Sequence[Step], gap_s: float) -> float:
    pairs = itertools.pairwise(steps)
    return sum(max((b.gap_s or gap_s) * (a.query and b.after_gap and a.slot != b.slot), b.wait_s) for a, b in pairs)


def _seconds(steps: Sequence[Step], gap_s: float) -> float:
    return _idle_s(steps, gap_s) + sum(STEP_S + max(task.extra_s for task in step.tasks) for step in steps)


def check_fit(experiment: Experiment, stretches: Sequence[Stretch]) -> None:
    """Refuse a day whose work is not over before the next time of day of its phase."""
    for stretch, following in itertools.pairwise(stretches):
        first, then = stretch.steps[0], following.steps[0]
        phase = first.facts.get("phase")
        if not (stretch.at and following.at) or (first.wave, phase) != (then.wave, then.facts.get("phase")):
            continue
        start, end = (datetime.combine(date.min + timedelta(s.day), s.at or time()) for s in (stretch, following))
        last, has_s = stretch.steps[-1], (end - start).total_seconds()
        # The next query needs its gap too.
        gap_s = (then.gap_s or (experiment.search.gap_s if experiment.search else 0)) * (last.query and then.after_gap)
        if (needed := stretch.seconds + gap_s) > has_s:
            if phase:
                key, mend = f"phases.{phase}", "Use fewer rounds, a shorter gap or other times"
            elif any(step.query for step in stretch.steps):
                key, mend = "search.queries", "Use fewer queries or a shorter search.gap_s"
            else:
                key, mend = "search.search_at", "Start the searches later"
            raise UserError(
                f"{experiment.name}: {key}: a day does not fit: what starts at {stretch.at:%H:%M} takes about"
                f" {needed / 3600:.1f} h, and has {has_s / 3600:.1f} h. {mend}"
            )


def check_limits(experiment: Experiment, plan: Plan, start: float) -> None:
    """Refuse a request budget or an end date that cannot suffice for a run begun at `start`."""
    limits, zone = experiment.limits, experiment.zone
    needed = max(Counter(t.puppet for _, t in plan.tasks() if t.action not in AGENT_ACTIONS).values(), default=0)
    if limits.requests_per_puppet < needed:
        raise UserError(
            f"{experiment.name}: limits.requests_per_puppet: {limits.requests_per_puppet:,} cannot suffice: a puppet"
            f" has {needed:,} steps, and a page with its pictures and scripts can take hundreds of requests"
        )
    last = _stretches(plan)[-1]
    timetable = Timetable(plan.steps, zone)
    begins = timetable.start(last.steps[0], timetable.first_day(start)) or start
    gaps_s = _idle_s(last.steps, plan.gap_s)
    earliest = (datetime.fromtimestamp(begins, zone) + timedelta(seconds=gaps_s)).date()
    if limits.end and limits.end < earliest:
        raise UserError(f"{experiment.name}: limits.end: {limits.end} cannot suffice: the study lasts until {earliest}")


def waves_for(experiment: Experiment, memory_bytes: int) -> int:
    """The declared number of waves, or the fewest that fit. Compared puppets are never parted."""
    if experiment.tree is None:
        return -(-experiment.replicates // (experiment.at_once // arm_count(experiment))) if experiment.at_once else 1
    blocks = experiment.tree.middle_paths + 2
    if experiment.tree.waves != "auto":
        return min(experiment.tree.waves, blocks)
    fitting = (memory_bytes - RESERVED_BYTES) // (PUPPET_BYTES * puppet_count(experiment) // blocks)
    return -(-blocks // max(fitting, 1))
