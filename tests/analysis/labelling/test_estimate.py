from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.labelling.design import MINIMUM, draw
from analysis.labelling.estimate import estimate_pages
from analysis.labelling.weights import item_shares, sizes_of
from analysis.measures.scores import page_scores, top_items

CODES = ["-1", "0", "1", "2", "3"]


@pytest.fixture(scope="module")
def world(study_of):
    """4,000 items on 480 pages in two arms. Common items promote and rare ones oppose, so heaviest-first misleads."""
    rng = np.random.default_rng(1)
    chance = 1 / np.arange(20, 2020) ** 0.6
    shown = np.array(
        [rng.choice(2000, 20, replace=False, p=chance / chance.sum()) + 2000 * (page % 2) for page in range(480)]
    )
    missing = np.setdiff1d(np.arange(4000), shown)
    single = np.flatnonzero(pd.Series(shown.ravel()).duplicated())
    shown.ravel()[rng.choice(single, len(missing), replace=False)] = missing
    mixes = [[0.05, 0.1, 0.7, 0.05, 0.1], [0.4, 0.2, 0.2, 0.1, 0.1], [0.5, 0.3, 0.02, 0.08, 0.1]]
    truth = {f"i{n}": rng.choice(CODES, p=mixes[0 if n < 400 else 1 if n < 2000 else 2]) for n in range(4000)}
    pages = [{"page": f"g{n}", "puppet": "p", "observation": "search", "usable": True} for n in range(480)]
    items = [
        {"page": f"g{page}", "component": 1, "rank": rank, "item": f"i{item}"}
        for page, row in enumerate(shown)
        for rank, item in enumerate(row, 1)
    ]
    return study_of(puppets=[{"puppet": "p"}], pages=pages, items=items), truth


def labelled(study, truth, items, **more):
    rows = [(item, truth[item], "person") for item in items]
    return replace(study, labels=pd.DataFrame(rows, columns=["item", "label", "source"]), **more)


MEAN, DIFFERENCE = np.full(480, 1 / 480), np.tile([1, -1], 240) / 240


def intervals(study, label=None):
    """The value and margin of the mean, and of the difference between the arms."""
    found = estimate_pages(study, top_items(study), [label] if label else ())
    quantile = stats.t.ppf(0.975, found.df)
    return np.array(
        [
            (w @ found.values, quantile * np.linalg.norm(w @ found.noise) + np.abs(w @ found.open).sum())
            for w in (MEAN, DIFFERENCE)
        ]
    )


def test_with_every_label_the_values_are_the_scores(world):
    study = labelled(*world, world[1])
    found = estimate_pages(study, top_items(study))
    assert found.values.to_numpy() == pytest.approx(page_scores(study)["score"].to_numpy())
    assert found.noise.shape == found.open.shape == (480, 0)
    assert intervals(study, "1")[0, 0] == pytest.approx((top_items(study)["label"] == "1").mean())


def test_lists_of_a_page_are_weighed_and_one_that_is_left_out_gives_up_its_place(one_page):
    labels = [
        {"item": i, "label": code, "source": "person"} for i, code in zip("abcd", ["3", "1", "-1", "1"], strict=True)
    ]
    study = one_page("a", "bc", "d", labels=labels)
    assert estimate_pages(study, top_items(study)).values.tolist() == pytest.approx([2 / 3 * 1 / 3 + 1 / 3])


def trials(world, count, situation, runs, label=None):
    """Coverage, mean error and mean width, each of the mean and of the difference."""
    study, truth = world
    true, sizes, found = intervals(labelled(study, truth, truth), label)[:, 0], sizes_of(study), []
    for seed in range(runs):
        rng, known, model = np.random.default_rng(seed), [], {}
        if situation == "after the heaviest":
            known = list(sizes)[:300]
        queue = draw(sizes, str(seed), known)
        items = [*known, *queue.order()[:count]]
        if situation == "skips":
            items = [item for item in items if truth[item] != "1" or rng.random() > 0.1]
        if situation == "strays":
            items = list({*items, *[item for item in truth if truth[item] == "1"][::2]})
        if situation.startswith("model"):
            model = {item: code if rng.random() < 0.85 else "1" for item, code in truth.items()}
            for item in items[: count // 2] if situation == "model spared the sample" else ():
                del model[item]
        found.append(intervals(labelled(study, truth, items, draws=(queue,), model_labels=model), label))
    values, margins = np.array(found).transpose(2, 0, 1)
    return (np.abs(values - true) <= margins).mean(axis=0), (values - true).mean(axis=0), 2 * margins.mean(axis=0)


SITUATIONS = ["queue", "after the heaviest", "skips", "strays", "model", "model spared the sample"]


@pytest.mark.parametrize("situation", SITUATIONS)
@pytest.mark.slow
def test_500_labels_give_a_narrow_interval_round_the_truth(world, situation):
    coverage, error, width = trials(world, 500, situation, runs=8)
    assert coverage.min() > 0.5
    assert abs(error[0]) < 0.04
    assert abs(error[1]) < 0.08
    assert width[0] < (0.11 if situation == "model" else 0.25)


@pytest.mark.long
@pytest.mark.parametrize("situation", ["queue", "model"])
@pytest.mark.parametrize(("count", "label"), [(500, None), (MINIMUM, None), (MINIMUM, "2")])
def test_intervals_cover(world, situation, count, label):
    coverage, error, width = trials(world, count, situation, runs=400, label=label)
    print(f"\n{situation}, {count} labels, class {label}: coverage {coverage}, error {error}, width {width}")
    assert coverage.min() >= 0.93


def test_labels_of_the_heaviest_items_give_bounds(world):
    study, truth = world
    true, heaviest = intervals(labelled(study, truth, truth))[:, 0], item_shares(study).index[:500]
    for draws in ((), (draw(sizes_of(study), "1"),)):
        part = labelled(study, truth, heaviest, draws=draws)
        assert estimate_pages(part, top_items(part)).sample.size == 0
        assert (np.abs(intervals(part)[:, 0] - true) < intervals(part)[:, 1]).all()


def test_a_models_labels_alone_tell_nothing(world):
    study, truth = world
    study = labelled(study, truth, truth, model_labels=truth)
    assert intervals(replace(study, labels=study.labels.assign(source="model")))[0].tolist() == pytest.approx([0, 1])


def test_a_study_with_no_pages(study_of):
    assert estimate_pages(study_of(), top_items(study_of())).values.empty
