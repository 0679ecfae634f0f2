"""Two arms of trees that were gathered with other tools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from analysis.frames import Floats, codes
from analysis.inference.design import Design
from analysis.inference.family import corrected
from analysis.inference.means import compare_means
from analysis.measures.adjust import unit_means
from analysis.papers.bootstrap import compare_trees
from analysis.papers.results import TreeTest
from analysis.papers.trees import as_arrays
from analysis.results import Comparison

Unit = Literal["puppet", "tree"]


@dataclass(frozen=True)
class Compared:
    test: Comparison
    by_tree: Comparison
    published: TreeTest | None


def compare_arms(
    nodes: pd.DataFrame, measures: Mapping[str, Floats], unit: Unit, resamples: int, seed: int
) -> dict[str, Compared]:
    """`nodes` has arm, tree, path and depth, and each measure a value for each row. The first arm met comes first."""
    arms = nodes["arm"].unique().tolist()
    # Sorted, so that the order of the rows does not change which assignments are drawn.
    nodes = nodes.reset_index(drop=True).sort_values(["path", "arm", "tree", "depth"])
    tests, rest = [], []
    for name, values in measures.items():
        known = nodes.assign(value=values[nodes.index], side=nodes["arm"]).dropna(subset="value")
        by_tree = _test(Comparison(name, "arm", "tree"), known, arms, [], resamples, seed)
        tests.append(
            by_tree if unit == "tree" else _test(Comparison(name, "arm"), known, arms, ["path"], resamples, seed)
        )
        sides = as_arrays(known, arms, ["tree"], ["path", "depth"], "value") if len(known) else None
        rest.append((by_tree, compare_trees(name, arms, *sides, resamples, seed) if sides else None))
    return {test.measure: Compared(test, *others) for test, others in zip(corrected(tests), rest, strict=True)}


def _test(
    blank: Comparison, nodes: pd.DataFrame, arms: Sequence[str], strata: list[str], draws: int, seed: int
) -> Comparison:
    unit = codes(nodes, ["arm", "tree", *strata])
    means = unit_means(unit, codes(nodes, ["path", "depth"]), nodes["value"])
    units = nodes.iloc[np.unique(unit, return_index=True)[1]]
    design = Design(np.where(units["arm"] == arms[0], 0, 1), codes(units, strata), draws, seed)
    return compare_means(blank, design, means.to_numpy(), arms)
