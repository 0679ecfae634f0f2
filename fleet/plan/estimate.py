"""What a plan will take in time and requests, and whether it fits its days and the memory."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from fleet.errors import UserError
from fleet.experiment.arms import puppet_count
from fleet.experiment.model import Experiment
from fleet.plan.room import PUPPET_BYTES, RESERVED_BYTES
from fleet.plan.steps import AGENT_ACTIONS, Plan, Step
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


def _gaps(steps: Sequence[Step]) -> int:
    return sum(a.query and b.after_gap and a.slot != b.slot for a, b in itertools.pairwise(steps))


def _seconds(steps: Sequence[Step], gap_s: float) -> float:
    return _gaps(steps) * gap_s + sum(STEP_S + max(task.extra_s for task in step.tasks) for step in steps)


def check_fit(experiment: Experiment, stretches: Sequence[Stretch]) -> None:
    """Refuse a day whose work is not over before the next time of day."""
    last = max(stretch.day for stretch in stretches)  # Baseline days have less to do.
    day = [(stretch, stretch.at) for stretch in stretches if stretch.day == last and stretch.at]
    if not day or not experiment.search:
        return
    starts = [at.hour * 3600 + at.minute * 60 + at.second for _, at in day]
    for (stretch, at), start, end in zip(day, starts, [*starts[1:], starts[0] + DAY_S], strict=True):
        searching = any(step.query for step in stretch.steps)
        # The next day's first query needs its gap too.
        needed = stretch.seconds + (experiment.search.gap_s if searching and len(day) == 1 else 0)
        if needed > end - start:
            key = "search.queries" if searching else "search.search_at"
            mend = "Use fewer queries or a shorter search.gap_s" if searching else "Start the searches later"
            raise UserError(
                f"{experiment.name}: {key}: a day does not fit: what starts at {at:%H:%M} takes about"
                f" {needed / 3600:.1f} h, and has {max(end - start, 0) / 3600:.1f} h. {mend}"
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
    gaps_s = _gaps(last.steps) * plan.gap_s
    earliest = (datetime.fromtimestamp(begins, zone) + timedelta(seconds=gaps_s)).date()
    if limits.end and limits.end < earliest:
        raise UserError(f"{experiment.name}: limits.end: {limits.end} cannot suffice: the study lasts until {earliest}")


def waves_for(experiment: Experiment, memory_bytes: int) -> int:
    """The declared number of waves, or the fewest that fit. Compared puppets are never parted."""
    if experiment.tree is None:
        return 1
    blocks = experiment.tree.middle_paths + 2
    if experiment.tree.waves != "auto":
        return min(experiment.tree.waves, blocks)
    fitting = (memory_bytes - RESERVED_BYTES) // (PUPPET_BYTES * puppet_count(experiment) // blocks)
    return -(-blocks // max(fitting, 1))
