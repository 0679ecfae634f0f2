"""Small experiments made from the user's, which touch none of its accounts."""

from typing import Any

from fleet.experiment.arms import arms_of
from fleet.experiment.model import Experiment

WATCH_S = 20.0
_SPARE = {"account": "cookies", "activity": None, "treatment": None, "training": None}


def brief(experiment: Experiment, live: bool) -> Experiment:
    """The same arms, with one of everything. A rehearsal's watches are short already."""
    raw = experiment.model_dump()
    if search := experiment.search:
        raw["search"] |= {"days": 1, "search_at": "now", "queries": raw["search"]["queries"][:1]}
        raw["search"] |= {"items_per_treatment": 1, "gap_s": min(search.gap_s, 60)}
    if tree := experiment.tree:
        raw["tree"] |= {"depth": min(tree.depth, 2), "training_videos": min(tree.training_videos, 1)}
        raw["tree"] |= {"watch_cap_s": min(tree.watch_cap_s, WATCH_S)} if live else {}
    raw["rehearsal"]["real_gap"] = None
    return Experiment.model_validate(raw)


def spare_fleet(experiment: Experiment, live: bool) -> Experiment:
    """As many puppets, with the same languages, places and proxies, but signed out, untreated and not compared."""
    raw: dict[str, Any] = brief(experiment, live).model_dump()
    first, *others = (arm.settings.model_dump() | _SPARE for arm in arms_of(experiment))
    raw |= {"name": f"{experiment.name[:57]}-doctor", "title": f"A trial of {experiment.name} by spare puppets"}
    raw |= {"puppets": first, "factors": {}, "controls": {f"spare{n}": arm for n, arm in enumerate(others, 2)}}
    raw |= {"files": experiment.files.model_dump(include={"proxies", "certificate_authority"}), "alerts": {}}
    raw["analysis"]["tests"] = ()
    # Waiting for a lost puppet means waiting for a person.
    raw["policy"] |= {"lost_puppet": "go_on"}
    if search := experiment.search:
        raw["search"] |= {"sorts": search.sorts[:2], "items": {}}
    if experiment.tree:
        raw["tree"] |= {"training": {}, "training_videos": 0}
    return Experiment.model_validate(raw)
