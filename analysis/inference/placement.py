"""How far the machines that puppets ran on are mixed up with the levels that a test compares."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.frames import Floats, truths
from analysis.inference.assignment import Assignment
from analysis.inference.declared import Declared
from analysis.inference.design import Design
from analysis.study import Study

UNBALANCED = 0.5
"""Levels that are each spread as evenly as can be over the machines stay below this."""


@dataclass(frozen=True)
class Confound:
    """`share` is how much of a difference between machines can pass for one between the levels; 1 is all."""

    factor: str
    first: str
    second: str
    share: float


def machine_shares(study: Study) -> pd.DataFrame:
    """Puppet by machine, for puppets whose machines are known. One that moved counts equally on each."""
    used = {puppet: set(names) for puppet, names in (study.methods.get("machines") or {}).items() if names}
    shares = pd.DataFrame([dict.fromkeys(names, 1 / len(names)) for names in used.values()], index=list(used))
    return shares.fillna(0).sort_index(axis=1)


Compared = tuple[str, Sequence[str], pd.DataFrame, Design]
"""What is compared, the names of its sides, the puppets that take part, and their design."""


def confounds(study: Study, others: Callable[[pd.DataFrame], Iterable[Compared]] = lambda _: ()) -> Iterator[Confound]:
    """The pairs of levels that are badly balanced over the machines: of a factor, or of the `others` that are
    compared among the puppets with data."""
    shares = machine_shares(study)
    if len(shares.columns) < 2:
        return
    with_data = shares.index.intersection(study.pages.loc[truths(study.pages["usable"]), "puppet"].unique().tolist())
    further = others(study.puppets[study.puppets["puppet"].isin(with_data)])
    for factor, names, puppets, design in [*_designs(study, with_data), *further]:
        on = shares.loc[puppets["puppet"]].to_numpy()
        for first, second in itertools.combinations(np.unique(design.levels).tolist(), 2):
            # As in the test, only strata that have both levels count.
            both = (design.counts[design.strata][:, [first, second]] > 0).all(axis=1)
            keep = both & np.isin(design.levels, [first, second])
            if keep.any() and (share := _imbalance(design.only(keep), first, on[keep])) >= UNBALANCED:
                yield Confound(factor, names[first], names[second], share)


def _designs(study: Study, with_data: pd.Index) -> Iterator[Compared]:
    assignment = Assignment(study.puppets, study.factors)
    for factor, levels in study.factors.items():
        keep, design = assignment.design(Declared("", factor=factor), truths(study.puppets["puppet"].isin(with_data)))
        yield factor, levels, study.puppets[keep], design


def _imbalance(design: Design, first: int, on: Floats) -> float:
    """The estimated difference between the levels, if some machines added 1 to each of their puppets.

    A machine with only one of these puppets is part of that puppet's own noise, which the test allows for,
    unless the puppet is its level's only one.
    """
    in_first = design.levels == first
    weights = design.centre(in_first[:, None].astype(float))[:, 0]
    excess = weights @ on / (weights @ weights)
    present = on > 0
    shared = (present.sum(axis=0) > 1) | present[in_first].all(axis=0) | present[~in_first].all(axis=0)
    return round(float(max(excess[shared].clip(min=0).sum(), -excess[shared].clip(max=0).sum())), 9)
