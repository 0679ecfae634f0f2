"""An experiment cut down for a rehearsal of a few minutes."""

import itertools
from typing import Any

from fleet.experiment.arms import arm_count, merged
from fleet.experiment.checks import validated
from fleet.experiment.model import Experiment, Query
from fleet.experiment.phases import Part, Phase, walk

ROUNDS = 3


def shortened(experiment: Experiment) -> Experiment:
    """The experiment with `rehearsal.short` applied over a default cut. Nothing grows by default."""
    raw = experiment.model_dump()
    changes = dict(experiment.rehearsal.short)
    query_count = changes.pop("queries", 3)
    if search := experiment.search:
        raw["search"] |= {"days": min(search.days, 2), "items_per_treatment": min(search.items_per_treatment, 4)}
        raw["search"]["baseline_days"] = min(search.baseline_days, 1)
        raw["search"]["queries"] = _spread(search.queries)[: query_count if isinstance(query_count, int) else None]
    if tree := experiment.tree:
        raw["tree"] |= {"depth": min(tree.depth, 4), "training_videos": min(tree.training_videos, 2)}
    if experiment.phases:
        staggered = any(part.from_day or part.to_day for _, part, _ in walk(experiment.phases))
        raw["phases"] = [_cut(phase, staggered) for phase in experiment.phases]
    if experiment.at_once:
        raw["replicates"] = min(experiment.replicates, 2 * (experiment.at_once // arm_count(experiment)))
    raw = validated(Experiment, merged(raw, changes), experiment.name, "rehearsal.short").model_dump()
    for section, lists, size in (("search", "items", "items_per_treatment"), ("tree", "training", "training_videos")):
        if raw[section]:
            raw[section][lists] = {name: ids[: raw[section][size]] for name, ids in raw[section][lists].items()}
    return Experiment.model_validate(raw)


def _cut(part: Part, staggered: bool) -> dict[str, Any]:
    """Days stay where cohorts begin on days of their own, and rounds enough for a step that comes every so many."""
    if not isinstance(part, Phase):
        return part.model_dump()
    rounds = max(ROUNDS, *(each.every for each in part.steps))
    return part.model_dump() | {
        "days": part.days if staggered else part.days and min(part.days, 2),
        "repeat": min(part.repeat, rounds),
        "take": min(part.take or rounds, rounds) if part.for_each else None,
        "steps": [_cut(each, staggered) for each in part.steps],
    }


def _spread(queries: tuple[Query, ...]) -> list[Query]:
    """One query of each stance in turn, so that any first few cover the stances."""
    stances = dict.fromkeys(query.stance for query in queries)
    turns = itertools.zip_longest(*([query for query in queries if query.stance == stance] for stance in stances))
    return [query for turn in turns for query in turn if query]
