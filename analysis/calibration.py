"""How often the tests err on simulated experiments: `python -m analysis.calibration [EXPERIMENTS]`."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from analysis.frames import Floats
from analysis.inference.design import ALPHA
from analysis.inference.headline import Assignment, list_similarity, puppet_means, semantic_similarity
from analysis.papers.bootstrap import RESAMPLES, compare_trees
from analysis.papers.marketplace import kruskal_wallis
from analysis.results import Comparison, Effect
from analysis.simulate import Noise, crossed, pages_of

DRAWS = 1999
ROUGH = Noise(of_puppet=0.5, heavy_tails=True, gaps=True)
NORMAL = Noise(of_puppet=0.5)

Outcomes = Iterator[tuple[str, str, bool]]
"""Of one experiment: the test, "rejects" or "covers", and whether it did."""


@dataclass(frozen=True)
class Layout:
    factors: Mapping[str, Sequence[str]]
    puppets: pd.DataFrame
    pages: pd.DataFrame
    steps: int

    def assignment(self, rng: np.random.Generator) -> Assignment:
        return Assignment(self.puppets, self.factors, DRAWS, int(rng.integers(2**32)))

    def sides(self, values: Floats, kept: np.ndarray) -> tuple[Floats, Floats]:
        """The two arms of a tree audit, by tree and node position."""
        values = values.copy()
        values[~kept] = np.nan
        by_tree = np.moveaxis(values.reshape(-1, self.puppets["replicate"].max(), 2, *values.shape[1:]), 0, 2)
        first, second = (arm.reshape(len(arm), -1, *values.shape[2:]) for arm in by_tree.swapaxes(0, 1))
        return first, second


def _layout(factors: Mapping[str, Sequence[str]], blocks: int, replicates: int, steps: int) -> Layout:
    puppets = crossed(factors, blocks, replicates)
    return Layout(factors, puppets, pages_of(puppets, steps), steps)


TREES = _layout({"seed": ["main", "niche"]}, blocks=5, replicates=4, steps=10)
SHOP = _layout({"activity": ["browse", "list", "cart"], "treatment": ["pro", "neutral", "anti", "mix"]}, 1, 1, 42)


def _headline(test: Comparison, truth: Callable[[Effect], float | None]) -> Outcomes:
    name = f"{test.measure}:{test.factor}"
    yield name, "rejects", test.p is not None and test.p <= ALPHA
    effects = [(name, test.effect)] + [(f"{name}, each pair", pair) for pair in test.contrasts if len(test.means) > 2]
    for label, effect in effects:
        if effect and effect.low is not None and effect.high is not None and (true := truth(effect)) is not None:
            yield label, "covers", effect.low <= true <= effect.high


def _means(layout: Layout, noise: Noise, shift: float, rng: np.random.Generator) -> Outcomes:
    """The shift is of the last factor's first level."""
    factor, levels = list(layout.factors.items())[-1]
    shape = len(layout.puppets), layout.steps
    values = noise.values(rng, *shape) + shift * (layout.puppets[factor] == levels[0]).to_numpy()[:, None]
    kept = noise.kept(rng, *shape)
    pages = layout.pages.assign(value=np.where(kept, values, np.nan).ravel())
    for test in layout.assignment(rng).test_means("mean", puppet_means(pages, "value")):
        yield from _headline(test, lambda effect: shift * (effect.first == levels[0]))
    if layout is TREES and not shift:
        found = compare_trees("mean", levels, *layout.sides(values, kept), RESAMPLES, 0)
        if found and found.absolute:
            yield "published bootstrap, signed", "rejects", found.signed.significant
            yield "published bootstrap, absolute", "rejects", found.absolute.significant


def _pages_as_units(of_account: float, rng: np.random.Generator) -> Outcomes:
    """With normal noise and no trend, where the account causes the given share of a page's variance."""
    shape = len(SHOP.puppets), SHOP.steps
    values = rng.normal(size=(shape[0], 1)) * of_account**0.5 + rng.normal(size=shape) * (1 - of_account) ** 0.5
    _, p = kruskal_wallis([values[rows].ravel() for rows in SHOP.puppets.groupby("treatment").indices.values()])
    yield "published Kruskal-Wallis over pages", "rejects", p is not None and p <= ALPHA


def _semantics(shift: float, rng: np.random.Generator) -> Outcomes:
    shape = len(TREES.puppets), TREES.steps
    topics = rng.normal(size=(TREES.steps, 20)) * np.linspace(6, 2, TREES.steps)[:, None]
    leaning = shift * (TREES.puppets["seed"] == "main").to_numpy()[:, None, None]
    values, kept = ROUGH.values(rng, *shape, 20) + topics + leaning, ROUGH.kept(rng, *shape)
    vectors = dict(zip(TREES.pages["page"][kept.ravel()].tolist(), values[kept], strict=True))
    for test in TREES.assignment(rng).test_similarity("semantics", semantic_similarity(TREES.pages, vectors)):
        yield from _headline(test, lambda _: None if shift else 0)
    if not shift and (found := compare_trees("semantics", "ab", *TREES.sides(values, kept), RESAMPLES, 0)):
        yield "published bootstrap, similarity", "rejects", found.signed.significant


def _lists(rng: np.random.Generator) -> Outcomes:
    """Each page shows the ten of thirty items that its puppet's taste, and chance, put first."""
    shape = len(SHOP.puppets), SHOP.steps
    appeal = ROUGH.values(rng, *shape, 30) + np.linspace(0, 20, 30)
    pages = SHOP.pages[ROUGH.kept(rng, *shape).ravel()]
    items = np.argsort(appeal, axis=2).reshape(-1, 30)[pages.index, :10]
    shown = pd.DataFrame(
        {"page": pages["page"].repeat(10), "item": items.ravel(), "weight": np.tile(range(10, 0, -1), len(pages))}
    )
    for test in SHOP.assignment(rng).test_similarity("lists", list_similarity(pages, shown)):
        yield from _headline(test, lambda _: 0)


SCENARIOS: dict[str, Callable[[np.random.Generator], Outcomes]] = {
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


def rates(scenario: str, experiments: int, seed: int = 0) -> dict[tuple[str, str], float]:
    """By test: the share of experiments in which it "rejects" at the 5% level, and its 95% interval "covers"."""
    rng, outcomes = np.random.default_rng(seed), defaultdict(list)
    for _ in range(experiments):
        for test, event, happened in SCENARIOS[scenario](rng):
            outcomes[test, event].append(happened)
    return {key: float(np.mean(happened)) for key, happened in outcomes.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure error rates and power on simulated experiments.")
    parser.add_argument("experiments", type=int, nargs="?", default=2000)
    experiments = parser.parse_args().experiments
    for scenario in SCENARIOS:
        print(f"{scenario} ({experiments} experiments)")
        for (test, event), rate in rates(scenario, experiments).items():
            print(f"  {test:40} {event:8}{rate:7.1%}", flush=True)


if __name__ == "__main__":
    main()
