"""A plan's counts and times without all of its tasks: one puppet of each kind is planned, and stands for its like."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace

from fleet.experiment.model import Experiment
from fleet.experiment.phases import Entry, Phase, references, walk
from fleet.plan.assign import assign
from fleet.plan.build import MAX_IN_A_RUN, MAX_TASKS, plan_of
from fleet.plan.steps import Plan, Puppet
from fleet.plan.variables import entries
from fleet.sites import Site

_STEERING = {"do", "from_day", "to_day", "for_each"}
"""The keys that decide which steps a puppet takes."""


@dataclass(frozen=True, slots=True)
class Outline(Plan):
    """`puppets` and `steps` are those of one imagined wave. It cannot be run."""

    assigned: tuple[Puppet, ...]
    weights: Mapping[str, int]

    @property
    def everyone(self) -> tuple[Puppet, ...]:
        return self.assigned

    def weight(self, puppet: str) -> int:
        return self.weights[puppet]


def outline(experiment: Experiment, site: Site, waves: int = 1) -> Outline:
    assigned, kind_of = assign(experiment, waves), _kinds(experiment)
    firsts: dict[Hashable, Puppet] = {}
    weights = Counter(firsts.setdefault(kind_of(puppet), puppet).name for puppet in assigned)
    plan = plan_of(experiment, site, [replace(puppet, wave=1) for puppet in firsts.values()])
    return Outline(plan.puppets, plan.steps, plan.days, plan.gap_s, assigned, weights)


def too_large(plan: Plan) -> str | None:
    """As "key: what is needed", if one run cannot carry the plan."""
    tasks, puppets = sum(plan.weight(task.puppet) for _, task in plan.tasks()), len(plan.everyone)
    if (times := max(tasks / MAX_TASKS, puppets / MAX_IN_A_RUN)) <= 1:
        return None
    fitting = int(max(puppet.replicate for puppet in plan.everyone) / times)
    mend = f"Split it into runs with replicates = {fitting} or fewer" if fitting else "Use fewer arms, days or rounds"
    return (
        f"replicates: a smaller study. One run carries {MAX_IN_A_RUN:,} puppets and {MAX_TASKS:,} tasks (one puppet's"
        f" part in one step), and this has {puppets:,} and {tasks:,}. {mend}"
    )


def _kinds(experiment: Experiment) -> Callable[[Puppet], Hashable]:
    """Puppets of one kind take the same steps, though perhaps with other items and queries."""
    parts = [part for _, part, _ in walk(experiment.phases)]
    steering = {name.partition(".")[0] for name in references([part.model_dump(include=_STEERING) for part in parts])}
    looped = {name for part in parts if isinstance(part, Phase) for name in part.for_each}
    inline = [each for part in parts if isinstance(part, Phase) for each in part.for_each.values()]
    lists = [each for each in (*experiment.lists.values(), *inline) if each and not isinstance(each, str)]
    own = [rows for rows in lists if isinstance(rows[0], Mapping) and rows[0].keys() & {"puppet", "replicate"}]

    def shape(row: Entry) -> Hashable:
        """A puppet sits out the steps that need an empty cell."""
        cells = row.values() if isinstance(row, Mapping) else (row,)
        return tuple(cells) if steering & looped else tuple(cell is None for cell in cells)

    def kind_of(puppet: Puppet) -> Hashable:
        return (
            puppet.arm,
            None if experiment.at_once else puppet.block,
            puppet.replicate if "replicate" in steering else None,
            puppet.name if "puppet" in steering else None,
            *(tuple(map(shape, entries(experiment, rows, puppet, {}))) for rows in own),
        )

    return kind_of
