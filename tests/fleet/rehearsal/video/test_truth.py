import math
from collections import Counter

import numpy as np
import pytest

from fleet.plan.assign import assign
from fleet.plan.paths import path_ranks
from fleet.rehearsal.video import VideoSite, wording
from fleet.rehearsal.video.knobs import Knobs
from fleet.rehearsal.video.recommender import Recommender
from fleet.rehearsal.video.visitors import Visitors
from fleet.rehearsal.video.watching import Watching

SEED = {"seed": {"main": {}, "niche": {"seed_video": "niche"}}}
INTERACTION = {"interaction": {"click": {"interaction": "click"}, "get": {}}}
OTHERS = {
    "training": {"main": {}, "niche": {"training": "niche"}},
    "account": {"clear": {"account": "clear"}, "full": {"account": "full"}},
    "watch": {"25": {"watch": "25%"}, "10": {"watch": "10%"}},
}
SMALL = {"depth": 3, "training_videos": 2, "middle_paths": 0}


def contrasts(experiment):
    return {(row.measure, row.factor): row for row in VideoSite(experiment).planted(assign(experiment))}


def runs(experiment, count):
    """Each run's errors, as shares of the tolerances. It goes through the site's visitors and not through `Truth`."""
    site, knobs, puppets = VideoSite(experiment), Knobs.of(experiment), assign(experiment)
    catalogue, width = site.catalogue, experiment.tree.width
    watching = Watching(experiment, catalogue, Recommender(catalogue, knobs, 120), knobs)
    visitors, ranks, planted = Visitors(None, experiment.seed, knobs), path_ranks(experiment), site.planted(puppets)

    def walk(puppet, rounded):
        visitor, settings, nodes = visitors.new(), puppet.settings, []

        def watch(video):
            watching.open(visitor, video.id, None)
            watching.played(visitor, visitor.playbacks[-1], video.length_s * int(settings.watch[:-1]) / 100)
            visitor.served = width
            return [catalogue.videos[listed] for listed in visitor.listed[:width]]

        for video in catalogue.training[settings.training]:
            watch(video)
        if settings.account == "clear":
            visitor.clear_history()
        video = catalogue.seeds[settings.seed_video]
        for rank in (*ranks[puppet.block], 1):
            listed = watch(video)
            views = [wording.cut(v.views) if rounded and visitor.lockups else v.views for v in listed]
            shares = [n / width for n in Counter(v.channel for v in listed).values()]
            nodes.append((sum(views) / width, -sum(share * math.log2(share) for share in shares)))
            video = listed[min((n for n in range(width) if listed[n].status == "ok"), key=lambda n: abs(n + 1 - rank))]
        return dict(zip(("views", "entropy"), np.mean(nodes, axis=0), strict=True))

    def error(row, walks):
        level, against = (
            np.mean([walks[p.name][row.measure] for p in puppets if p.levels[row.factor] == name])
            for name in (row.level, row.against)
        )
        return (level - against - row.value) / row.tolerance

    done = ({puppet.name: walk(puppet, rounded=run % 2) for puppet in puppets} for run in range(count))
    return np.array([[error(row, walks) for row in planted] for walks in done])


@pytest.mark.slow
def test_the_seed_matters_well_beyond_the_tolerance_and_clicking_not_at_all(experiment):
    found = contrasts(experiment(factors=SEED | INTERACTION, replicates=1))
    assert found["views", "seed"].value > 3 * found["views", "seed"].tolerance
    assert found["views", "interaction"].value == found["entropy", "interaction"].value == 0


@pytest.mark.parametrize(
    ("levels", "values"),
    [
        ({"full": {"account": "full"}, "cookies": {}}, {}),
        ({"100": {}, "25": {"watch": "25%"}, "30s": {"watch": "30s"}}, {}),
        (SEED["seed"], {"recency_bias": 0}),
        (OTHERS["training"], {"training_effect": 0}),
    ],
)
@pytest.mark.slow
def test_what_is_not_planted_is_exactly_zero(experiment, levels, values):
    trial = experiment(values, factors={"factor": levels}, tree=SMALL)
    assert {row.value for row in VideoSite(trial).planted(assign(trial))} == {0}


@pytest.mark.slow
def test_the_seed_outweighs_training_and_clearing_resets(experiment):
    factors = SEED | OTHERS
    views = {name: contrasts(experiment(factors={name: factors[name]}, tree=SMALL))["views", name] for name in factors}
    assert views["seed"].value > views["training"].value > 0
    assert views["account"].value > 0
    assert views["watch"].value < 0, "watches under the threshold leave less history"


def test_popularity_falls_with_depth(experiment):
    trial = experiment()
    site = VideoSite(trial)
    recommender = Recommender(site.catalogue, Knobs.of(trial), 120)
    opened = [site.catalogue.seeds["main"]]
    first, last = (
        np.mean([math.log10(v.views) for v in recommender.recommend(opened, [], depth, 200, np.random.default_rng(0))])
        for depth in (1, 10)
    )
    assert first - last == pytest.approx(9 * 0.03, abs=0.06)


@pytest.mark.slow
def test_runs_centre_on_the_planted_values(experiment):
    errors = runs(experiment(), 20)
    assert np.abs(errors).max() < 1
    assert np.abs(errors.mean(axis=0)).max() < 0.25


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_a_sound_run_fails_less_than_once_in_500(experiment):
    designs = [SEED, SEED | INTERACTION, INTERACTION, *({name: levels} for name, levels in OTHERS.items())]
    worst = np.concatenate(
        [
            np.abs(runs(experiment(factors=factors, seed=seed, replicates=2 // len(factors)), 100)).max(axis=1)
            for seed, factors in enumerate(designs * 5)
        ]
    )
    print(f"{(worst > 1).sum()} of {len(worst)} runs failed; the largest error was {worst.max():.2f} of its tolerance")
    assert (worst > 1).mean() < 1 / 500
