"""An experiment cut down for a rehearsal of a few minutes."""

import itertools

from fleet.experiment.arms import merged
from fleet.experiment.checks import validated
from fleet.experiment.model import Experiment, Query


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
    raw = validated(Experiment, merged(raw, changes), experiment.name, "rehearsal.short").model_dump()
    for section, lists, size in (("search", "items", "items_per_treatment"), ("tree", "training", "training_videos")):
        if raw[section]:
            raw[section][lists] = {name: ids[: raw[section][size]] for name, ids in raw[section][lists].items()}
    return Experiment.model_validate(raw)


def _spread(queries: tuple[Query, ...]) -> list[Query]:
    """One query of each stance in turn, so that any first few cover the stances."""
    stances = dict.fromkeys(query.stance for query in queries)
    turns = itertools.zip_longest(*([query for query in queries if query.stance == stance] for stance in stances))
    return [query for turn in turns for query in turn if query]
