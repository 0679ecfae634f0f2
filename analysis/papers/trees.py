"""Comparisons of trees: the published one between arms, and breadth and depth within each tree."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.frames import Floats, codes, numbers, truths, with_arms
from analysis.inference.design import Design
from analysis.inference.means import compare_means
from analysis.inference.placement import Compared
from analysis.inference.similarity import compare_similarity, vector_similarities
from analysis.measures.puppets import Measures
from analysis.papers.bootstrap import compare_trees
from analysis.papers.measures import FOUNDING, MARKETPLACE, TREES, has_measures_of
from analysis.papers.results import TreeTest
from analysis.results import Comparison
from analysis.study import Study

MEASURES = ("views", "entropy", "semantics")
TREE = ["run", "arm", "replicate"]


def fits(study: Study) -> bool:
    """An imported table has the measures of both papers, but no paths."""
    return has_measures_of(TREES, study) and not has_measures_of(MARKETPLACE, study)


def node_measures(study: Study, cut: Measures | None = None) -> pd.DataFrame:
    """Every node with its puppet's arm and factors, its mean views and its entropy; NaN where unknown.

    They are of whole lists or, with `cut`, as those measures have them: at equal length.
    """
    nodes, measures = truths(study.pages["observation"] == "node"), cut or Measures(study)
    wanted = [replace(each, equal_length=bool(cut)) for each in FOUNDING if each.name in ("views", "entropy")]
    values = {each.name: measures.work_out(each).values[nodes] for each in wanted}
    return with_arms(study, study.pages[nodes]).assign(**values)


def tree_nodes(run: int, nodes: pd.DataFrame, vectors: Mapping[str, Floats]) -> pd.DataFrame:
    """What the tests take: the columns of TREE, block, depth, views, entropy and semantics (a vector or null)."""
    semantics = pd.Series([vectors.get(page) for page in nodes["page"]], index=nodes.index, dtype=object)
    return nodes[["arm", "replicate", "block", "depth", "views", "entropy"]].assign(run=run, semantics=semantics)


def arms_in_order(study: Study) -> list[str]:
    """In the order of the factors' levels, so that a difference has the sign of the headline's; controls last."""
    places = {
        name: study.puppets[name].map({level: i for i, level in enumerate(levels)})
        for name, levels in study.factors.items()
    }
    return [str(arm) for arm in study.puppets.assign(**places).sort_values([*places, "arm"])["arm"].unique()]


def outer_paths(puppets: pd.DataFrame) -> Iterator[Compared]:
    """Left against right, for `confounds`. Other designs have no such blocks."""
    sides = ["left", "right"]
    if len(puppets := puppets[puppets["block"].isin(sides)]):
        side = pd.Index(sides).get_indexer(pd.Index(puppets["block"]))
        yield "path", sides, puppets, Design(side, codes(puppets, ["arm", "replicate"]))


def published_arms(nodes: pd.DataFrame, arms: Sequence[str], resamples: int, seed: int) -> list[TreeTest]:
    return [
        test
        for pair in itertools.combinations(arms, 2)
        for test in _published(nodes.assign(side=nodes["arm"]), pair, ["block", "depth"], resamples, seed)
    ]


def within_trees(nodes: pd.DataFrame, resamples: int, seed: int) -> tuple[list[Comparison], list[TreeTest]]:
    """Left against right, and the first depth against the last: paired by tree, and as published."""
    depth = numbers(nodes["depth"])
    last = int(depth.max(initial=1))
    splits = [("path", ("left", "right"), nodes["block"], "depth")]
    if last > 1:
        names = ("depth 1", f"depth {last}")
        splits.append(("depth", names, pd.Series(depth, nodes.index).map({1: names[0], last: names[1]}), "block"))
    paired, published = [], []
    for factor, sides, side, position in splits:
        rows = nodes.assign(side=side)[side.isin(sides)]
        for measure, known in _measured(rows):
            blank = Comparison(measure, factor, unit="tree", randomised=False)
            paired.append(_paired(blank, known, sides, position, resamples, seed))
        published += _published(rows, sides, [position], resamples, seed)
    return paired, published


def _measured(nodes: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    return ((measure, nodes[nodes[measure].notna()]) for measure in MEASURES if nodes[measure].notna().any())


def _paired(
    blank: Comparison, nodes: pd.DataFrame, sides: Sequence[str], position: str, draws: int, seed: int
) -> Comparison:
    # Only positions that a tree has on both sides count, so a missing node cannot pass for a difference.
    place = codes(nodes, [*TREE, position])
    nodes = nodes[np.bincount(place)[place] == 2]
    unit = codes(nodes, [*TREE, "side"])
    units = nodes.iloc[np.unique(unit, return_index=True)[1]]
    design = Design((units["side"] == sides[1]).to_numpy(dtype=np.intp), codes(units, TREE), draws, seed)
    if blank.measure == "semantics":
        vectors = np.array(nodes["semantics"].tolist(), ndmin=2)
        pairs = vector_similarities(unit, codes(nodes, ["run", position]), vectors)
        square = pairs.reindex(index=range(len(units)), columns=range(len(units))).to_numpy(dtype=float)
        found = compare_similarity(blank, design, square, codes(units, ["run"]))
    else:
        found = compare_means(blank, design, np.bincount(unit, nodes[blank.measure]) / np.bincount(unit), sides)
    return replace(found, units=found.units // 2)


def _published(
    nodes: pd.DataFrame, sides: Sequence[str], position: list[str], resamples: int, seed: int
) -> list[TreeTest]:
    tests = []
    for measure, known in _measured(nodes[nodes["side"].isin(sides)]):
        test = compare_trees(measure, sides, *as_arrays(known, sides, TREE, position, measure), resamples, seed)
        tests += [test] if test else []
    return tests


def as_arrays(
    nodes: pd.DataFrame, sides: Sequence[str], tree: list[str], position: list[str], measure: str
) -> tuple[Floats, Floats]:
    """Each side's values by tree and position, NaN where there is none."""
    row, column, values = codes(nodes, ["side", *tree]), codes(nodes, position), np.array(nodes[measure].tolist())
    grid = np.full((row.max() + 1, column.max() + 1, *values.shape[1:]), np.nan)
    grid[row, column] = values
    first = (nodes["side"] == sides[0]).to_numpy(dtype=bool)
    return grid[np.unique(row[first])], grid[np.unique(row[~first])]
