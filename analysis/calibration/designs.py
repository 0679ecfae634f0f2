"""The two papers' designs, under the headline tests and under the published ones."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.calibration.layout import NORMAL, ROUGH, Layout, Outcomes, Scenario, judge, rejects
from analysis.frames import Floats
from analysis.inference.declared import Declared
from analysis.inference.headline import of_means, of_similarity
from analysis.inference.similarity import list_similarity, semantic_similarity
from analysis.papers.bootstrap import RESAMPLES, compare_trees
from analysis.papers.marketplace import kruskal_wallis
from analysis.simulate import Noise

SHOP_FACTORS = {"activity": ["browse", "list", "cart"], "treatment": ["pro", "neutral", "anti", "mix"]}
TREES = Layout.of({"seed": ["main", "niche"]}, blocks=5, replicates=4, steps=10)
SHOP = Layout.of(SHOP_FACTORS, 1, 1, 42)


def _sides(values: Floats, kept: np.ndarray) -> tuple[Floats, Floats]:
    """The two arms of the tree audit, by tree and node position."""
    values = values.copy()
    values[~kept] = np.nan
    by_tree = np.moveaxis(values.reshape(-1, 4, 2, *values.shape[1:]), 0, 2)
    first, second = (arm.reshape(len(arm), -1, *values.shape[2:]) for arm in by_tree.swapaxes(0, 1))
    return first, second


def _means(layout: Layout, noise: Noise, shift: float, rng: np.random.Generator) -> Outcomes:
    """The shift is of the last factor's first level."""
    moved, levels = list(layout.factors.items())[-1]
    values, kept = (
        noise.values(rng, *layout.shape) + shift * layout.at(moved, levels[0]),
        noise.kept(rng, *layout.shape),
    )
    for factor in layout.factors:
        test = of_means(layout.assignment, Declared("mean", factor=factor), layout.measured(values, kept))
        yield from judge(test, lambda effect: shift * (effect.first == levels[0]), not shift or factor != moved)
    if layout is TREES and not shift:
        found = compare_trees("mean", levels, *_sides(values, kept), RESAMPLES, 0)
        if found and found.absolute:
            yield "published bootstrap, signed", "false alarm", found.signed.significant
            yield "published bootstrap, absolute", "false alarm", found.absolute.significant


def _pages_as_units(of_account: float, rng: np.random.Generator) -> Outcomes:
    """With normal noise and no trend, where the account causes the given share of a page's variance."""
    shape = len(SHOP.puppets), SHOP.steps
    values = rng.normal(size=(shape[0], 1)) * of_account**0.5 + rng.normal(size=shape) * (1 - of_account) ** 0.5
    _, p = kruskal_wallis([values[rows].ravel() for rows in SHOP.puppets.groupby("treatment").indices.values()])
    yield "published Kruskal-Wallis over pages", "false alarm", rejects(p)


def _semantics(shift: float, rng: np.random.Generator) -> Outcomes:
    shape = len(TREES.puppets), TREES.steps
    topics = rng.normal(size=(TREES.steps, 20)) * np.linspace(6, 2, TREES.steps)[:, None]
    leaning = shift * (TREES.puppets["seed"] == "main").to_numpy()[:, None, None]
    values, kept = ROUGH.values(rng, *shape, 20) + topics + leaning, ROUGH.kept(rng, *shape)
    vectors = dict(zip(TREES.pages["page"][kept.ravel()].tolist(), values[kept], strict=True))
    similarity = semantic_similarity(TREES.pages, vectors)
    test = of_similarity(TREES.assignment, Declared("semantics", factor="seed"), similarity)
    yield from judge(test, lambda _: None if shift else 0, not shift)
    if not shift and (found := compare_trees("semantics", "ab", *_sides(values, kept), RESAMPLES, 0)):
        yield "published bootstrap, similarity", "false alarm", found.signed.significant


def _lists(rng: np.random.Generator) -> Outcomes:
    """Each page shows the ten of thirty items that its puppet's taste, and chance, put first."""
    shape = len(SHOP.puppets), SHOP.steps
    appeal = ROUGH.values(rng, *shape, 30) + np.linspace(0, 20, 30)
    pages = SHOP.pages[ROUGH.kept(rng, *shape).ravel()]
    items = np.argsort(appeal, axis=2).reshape(-1, 30)[pages.index, :10]
    shown = pd.DataFrame(
        {"page": pages["page"].repeat(10), "item": items.ravel(), "weight": np.tile(range(10, 0, -1), len(pages))}
    )
    similarity = list_similarity(pages, shown)
    for factor in SHOP.factors:
        yield from judge(
            of_similarity(SHOP.assignment, Declared("lists", factor=factor), similarity), lambda _: 0, True
        )


SCENARIOS: dict[str, Scenario] = {
    "trees, no effect, rough": partial(_means, TREES, ROUGH, 0),
    "trees, no effect, normal": partial(_means, TREES, NORMAL, 0),
    "trees, shift of 1, normal": partial(_means, TREES, NORMAL, 1),
    "trees, shift of 1, rough": partial(_means, TREES, ROUGH, 1),
    "trees, semantics, no effect, rough": partial(_semantics, 0),
    "trees, semantics, shift of 0.5, rough": partial(_semantics, 0.5),
    "shop, no effect, rough": partial(_means, SHOP, ROUGH, 0),
    "shop, shift of 3, rough": partial(_means, SHOP, ROUGH, 3),
    "shop, lists, no effect, rough": _lists,
    "shop, no effect, 1% from the account": partial(_pages_as_units, 0.01),
    "shop, no effect, 5% from the account": partial(_pages_as_units, 0.05),
}
