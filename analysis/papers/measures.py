"""The measures of the two papers, which `[search]` and `[tree]` have without asking.

Checking an experiment file imports this, so it uses the standard library only.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from analysis.measures.definition import Measure, Reducer

if TYPE_CHECKING:
    from analysis.study import Study

MARKETPLACE, TREES = "marketplace", "trees"
_WEIGHTED = "The mean of the items' scores, weighted by rank within a list and by list within a page."
_ALIKE = "The cosine of two puppets' pages of one step, in which each item has the weight of its rank."
_CUT = " Lists are cut to one length first."


def _score(of: str, title: str, origin: str) -> Measure:
    return Measure(of, of, "rank_weighted", title, labelled=True, method=_WEIGHTED, origin=origin)


def _lists(of: str, pages: str, origin: str) -> Measure:
    return Measure(f"{of}_lists", of, "similarity", f"similarity of {pages}", "items", method=_ALIKE, origin=origin)


def _of_nodes(name: str, reducer: Reducer, title: str, field: str, method: str, **more: Any) -> Measure:
    measure = Measure(name, "node", reducer, title, field, method=method + _CUT, origin=TREES, **more)
    return replace(measure, cards="organic", equal_length=True)


FOUNDING = (
    _score("search", "SERP-MS of search results", MARKETPLACE),
    _score("home", "FSERP-MS of home pages", MARKETPLACE),
    _score("node", "SERP-MS of recommendations", TREES),
    _of_nodes("views", "mean", "mean views of recommendations", "views", "The mean of the videos' view counts."),
    _of_nodes("entropy", "entropy", "channel entropy", "channel", "Shannon's entropy of the channels.", unit="bits"),
    _of_nodes("semantics", "similarity", "semantic similarity", "text", "The cosine of two nodes' mean word vectors."),
    _lists("search", "search results", MARKETPLACE),
    _lists("home", "home pages", MARKETPLACE),
    # Nodes have measures enough.
    replace(_lists("node", "recommendations", TREES), stands_in_for="node"),
)


def founding(*origins: str, misinformation: bool = True) -> tuple[Measure, ...]:
    """The papers' names for their scores are kept for their codebook."""
    found = (measure for measure in FOUNDING if measure.origin in origins)
    return tuple(
        replace(each, title=f"rank-weighted score {each.title.partition(' ')[2]}")
        if each.scored and not misinformation
        else each
        for each in found
    )


def has_measures_of(origin: str, study: "Study") -> bool:
    return any(measure.origin == origin for measure in study.measures)


def about_misinformation(study: "Study") -> bool:
    """A design that labels nothing still has the papers' codebook, by default."""
    meanings = {score: meaning for meaning, score in study.codebook.values() if score}
    used = any(measure.labelled and (measure.origin or len(study.labels)) for measure in study.measures)
    return used and meanings == {1: "promotes misinformation", -1: "opposes misinformation"}
