"""The days of a search audit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import time
from typing import Any

from fleet.experiment.model import Experiment, Search
from fleet.plan.setup import address_tasks, setup_steps
from fleet.plan.steps import Puppet, Step, Task
from fleet.sites import Site


def search_steps(experiment: Experiment, site: Site, puppets: Sequence[Puppet]) -> Iterator[Step]:
    search = experiment.search
    assert search is not None
    yield from setup_steps(site, puppets)
    for day in range(1, search.days + 1):
        morning = [step for step in _morning(experiment, search, site, puppets, day) if step.tasks]
        for steps, at in ((morning, search.activity_at), (list(_searches(search, puppets, day)), search.search_at)):
            if steps:
                yield replace(steps[0], at=at if isinstance(at, time) and search.search_at != "now" else None)
                yield from steps[1:]


def _each(
    puppets: Sequence[Puppet], action: str, args: Mapping[str, Any] | None = None, observation: str | None = None
) -> tuple[Task, ...]:
    return tuple(Task(puppet.name, action, args or {}, observation) for puppet in puppets)


def _home(search: Search, puppets: Sequence[Puppet], day: int, slot: str, moment: str) -> Step:
    """`viewed` names the items that the puppet has opened, which are no recommendations when the page shows them."""

    def args(puppet: Puppet) -> dict[str, Any]:
        treated = puppet.settings.activity and day > search.baseline_days
        items = search.items.get(puppet.settings.treatment or "", ())[: search.items_per_treatment]
        return {"viewed": list(items)} if treated and items else {}

    tasks = tuple(Task(puppet.name, "home", args(puppet), "home") for puppet in puppets)
    return Step(f"d{day:02}-home-{moment}", slot, day, tasks, facts={"moment": moment})


def _morning(experiment: Experiment, search: Search, site: Site, puppets: Sequence[Puppet], day: int) -> Iterator[Step]:
    slot = f"d{day:02}-activity"
    activities = {p.name: site.activities[p.settings.activity] for p in puppets if p.settings.activity}
    active = [puppet for puppet in puppets if puppet.name in activities]
    checks = sorted({activity.check for activity in activities.values() if activity.check})

    def step(name: str, tasks: tuple[Task, ...], **facts: Any) -> Step:
        return Step(f"d{day:02}-{name}", slot, day, tasks, facts=facts)

    if search.clear_history:
        yield step("clear_history", _each(puppets, "clear_history"))
    yield step("public_address", address_tasks(experiment, puppets))
    # Every puppet looks at cart, list and history, so that confirming an activity is no difference between arms.
    yield from (step(f"{check}-before", _each(puppets, check), check="before") for check in checks)
    # A baseline day has every visit of a later day but the activity, so that nothing else changes when that begins.
    for index in range(search.items_per_treatment if day > search.baseline_days else 0):
        item = {puppet.name: {"item": _item(search, puppet, index)} for puppet in active}
        yield step(f"i{index + 1:02}-open", tuple(Task(name, "open_item", args) for name, args in item.items()))
        acts = tuple(Task(name, action, args) for name, args in item.items() if (action := activities[name].action))
        yield step(f"i{index + 1:02}-act", acts)
    if search.home:
        yield _home(search, active, day, slot, "after_action")
    yield from (step(f"{check}-after", _each(puppets, check), check="after") for check in checks)


def _item(search: Search, puppet: Puppet, index: int) -> str:
    """A study can be planned before its pilot has picked the items; it cannot start with these blanks."""
    items = search.items.get(puppet.settings.treatment or "", ())
    return items[index] if index < len(items) else ""


def _searches(search: Search, puppets: Sequence[Puppet], day: int) -> Iterator[Step]:
    if search.home:
        yield _home(search, puppets, day, f"d{day:02}-before", "before_search")
    for index, query in enumerate(search.queries):
        slot = f"d{day:02}-q{index + 1:02}"
        turn = (day - 1 + index) % len(search.sorts)
        for sort in search.sorts[turn:] + search.sorts[:turn]:
            tasks = _each(puppets, "search", {"query": query.query, "sort": sort, "top": search.top}, "search")
            facts = {"query": query.query, "stance": query.stance, "sort": sort}
            yield Step(f"{slot}-{sort}", slot, day, tasks, query=True, after_gap=True, facts=facts)
    if search.home:
        yield replace(_home(search, puppets, day, f"d{day:02}-after", "after_search"), after_gap=True)
