"""Setting up that did not work is done again, in steps of its own, before the study starts."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from fleet.plan.steps import Step
from fleet.store import queries
from fleet.store.journal import Journal


def step_again(journal: Journal, ended: Sequence[Step], absent: Sequence[str]) -> Step | None:
    """The first of the setup steps at the end of `ended` that a puppet, now back, has yet to complete."""
    setup = list(itertools.takewhile(lambda step: step.day == 0, reversed(ended)))[::-1]
    for planned in (step for step in setup if "again" not in step.facts):
        tries = [step for step in setup if step.facts.get("again", step.id) == planned.id]
        done = {task.puppet for step in tries for task in queries.ended_tasks(journal, step.id) if task.outcome.usable}
        if tasks := tuple(task for task in planned.tasks if task.puppet not in (*done, *absent)):
            facts = {**planned.facts, "again": planned.id}
            return replace(planned, id=f"{planned.id}-again{len(tries)}", tasks=tasks, facts=facts)
    return None
