"""Experiments that are simulated item by item: partly labelled ones, and lists of unequal length."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from analysis.calibration.layout import Layout, Outcomes, Scenario, judge
from analysis.frames import Floats, Ints
from analysis.inference.declared import Declared
from analysis.inference.estimates import estimate
from analysis.inference.headline import of_means
from analysis.labelling.design import draw
from analysis.labelling.weights import sizes_of
from analysis.measures.puppets import Measures
from analysis.papers.measures import FOUNDING
from analysis.study import Study

ITEMS, TOP = 4000, 20
LABELLED = Layout.of({"lean": ["pro", "anti"], "shelf": ["a", "b"]}, 1, 3, 40)
NODES = Layout.of({"group": ["a", "b"]}, 1, 6, 5)
_NAMES = np.array([f"i{number}" for number in range(ITEMS)])
_CODEBOOK = {"-1": ("opposes", -1.0), "0": ("neutral", 0.0), "1": ("promotes", 1.0)}


@cache
def _catalogue() -> tuple[Ints, Floats]:
    """Each item's score, and by puppet each item's chance of filling a place.

    Each lean has a few items of its own that it shows very often, so the heaviest items overstate the difference.
    The shelves show different items, which have the same scores.
    """
    rng, half = np.random.default_rng(0), ITEMS // 2
    score, chance = rng.integers(-1, 2, half), np.tile(1 / (np.arange(half) + 500.0), (2, 1))
    score[:40], chance[:, :40] = np.repeat([1, -1], 20), 0
    chance *= 0.7 / chance[0].sum()
    chance[0, :20] = chance[1, 20:40] = 0.3 / 20
    lean, shelf = LABELLED.at("lean", "anti")[:, 0].astype(int), LABELLED.at("shelf", "a")
    own = 0.25 + 0.5 * shelf
    return np.tile(score, 2), np.hstack([chance[lean] * own, chance[lean] * (1 - own)])


@cache
def _blank(nodes: bool) -> Study:
    """A study whose pages are all full, with nothing said yet of their items."""
    layout = NODES if nodes else LABELLED
    pages = layout.pages[["page", "step", "puppet"]].assign(observation="node" if nodes else "search", usable=True)
    items = pd.DataFrame({"page": pages["page"].repeat(TOP).array, "rank": np.tile(range(1, TOP + 1), len(pages))})
    none = pd.DataFrame(columns=["item", "label", "source", "views", "channel_id"])
    tables = layout.puppets, pages.assign(day=1), items.assign(component=1), none, none, none, none
    factors = {name: tuple(levels) for name, levels in layout.factors.items()}
    return Study("", "", True, True, 0, TOP, factors, _CODEBOOK, *tables, FOUNDING)


def _labelled(people: int, how: str, rng: np.random.Generator) -> Outcomes:
    """The model takes 40% of promoting items for neutral, and errs at random on a tenth of all."""
    score, chances = _catalogue()
    shown = np.concatenate([rng.choice(ITEMS, LABELLED.steps * TOP, p=chance) for chance in chances])
    study = replace(_blank(False), items=_blank(False).items.assign(item=_NAMES[shown]))
    sizes = sizes_of(study)
    queue = draw(sizes, str(rng.integers(2**32)))
    chosen = list(sizes)[:people] if how == "heaviest" else queue.order()[:people]
    labels = pd.DataFrame({"item": _NAMES, "label": score.astype(str), "source": "person"})
    by_person, guesses = labels["item"].isin(chosen), {}
    if how == "model":
        guess = np.where((score == 1) & (rng.random(ITEMS) < 0.4), 0, score)
        guess = np.where(rng.random(ITEMS) < 0.1, rng.integers(-1, 2, ITEMS), guess).astype(str)
        guesses = dict(zip(_NAMES.tolist(), guess.tolist(), strict=True))
        labels = labels.where(by_person, labels.assign(label=guess, source="model"))
    labels = labels if guesses else labels[by_person]
    study = replace(study, labels=labels, draws=() if how == "heaviest" else (queue,), model_labels=guesses)

    measured, assignment, means = Measures(study).of("search"), LABELLED.assignment, chances @ score
    pro = LABELLED.at("lean", "pro")[:, 0] > 0
    true = means[pro].mean() - means[~pro].mean()
    test = of_means(assignment, Declared("search", factor="lean"), measured)
    yield from judge(test, lambda _: true, False, f"a difference of {true:.2f}")
    if test.effect and not np.isnan(test.effect.difference):
        yield f"a difference of {true:.2f}", "bias", test.effect.difference - true
    idle = of_means(assignment, Declared("search", factor="shelf"), measured)
    yield from judge(idle, lambda _: 0, True, "other items with equal scores")
    value, low, high = estimate(assignment, measured, np.ones(len(means), dtype=bool), (-1, 1)) or (None,) * 3
    if low is not None and high is not None:
        yield "the mean score", "covers", low <= means.mean() <= high
        yield "the mean score", "width", high - low
        if how == "queue":
            yield "the mean score", "widest", high - low
        if how == "heaviest":
            yield "the mean score is given as bounds only", "exact", value is None


def _shorter_lists(rng: np.random.Generator) -> Outcomes:
    """One arm's lists have 8 to 14 items, and the other's 20. Views fall with rank."""
    items = _blank(True).items
    rank, count = items["rank"].to_numpy(), len(items)
    lengths = np.where(NODES.at("group", "a"), rng.integers(8, 15, NODES.shape), TOP).repeat(TOP)
    channels, views = _NAMES[rng.integers(30, size=count)], rng.lognormal(size=count) * 1e6 / rank
    items = items.assign(item=_NAMES[:count], channel=channels, channel_id=channels, views=views)
    measures = Measures(replace(_blank(True), items=items[rank <= lengths]))
    for name in ("entropy", "views"):
        yield from judge(
            of_means(NODES.assignment, Declared(name, factor="group"), measures.of(name)), lambda _: 0, True
        )


SCENARIOS: dict[str, Scenario] = {
    "labels: the queue's first 500 of 4,000 items, on 480 pages": partial(_labelled, 500, "queue"),
    "labels: a model's, corrected by the queue's first 300": partial(_labelled, 300, "model"),
    "labels: the heaviest 500, which are no sample": partial(_labelled, 500, "heaviest"),
    "one arm gets shorter lists": _shorter_lists,
}
