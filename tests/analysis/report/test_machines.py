import itertools
from dataclasses import replace
from types import SimpleNamespace

import pytest

from analysis.inference.placement import Confound, confounds
from analysis.papers.trees import outer_paths
from analysis.report import machines
from analysis.report.run import Analysed
from tests.analysis.report.studies import search_study, tree_study

TREES = tree_study(middle=0, depth=1, loss=0)
SHOP = search_study(days=1, queries=1, loss=0)


def placed(study, machine_of, **methods):
    """`machine_of` gives a letter for each machine that a puppet was on."""
    where = {puppet.puppet: list(machine_of(puppet)) for puppet in study.puppets.itertuples()}
    return replace(study, methods={**study.methods, "machines": where, **methods})


def by_tree(main, niche):
    return placed(TREES, lambda puppet: {"main": main, "niche": niche}[puppet.arm][puppet.replicate - 1])


def run(study):
    return Analysed(study, SimpleNamespace(measures={}), "run", 0)


@pytest.mark.parametrize(
    ("main", "niche", "share"),
    [
        ("aaaa", "bbbb", 1),
        ("aabb", "ccdd", 1),
        ("aaab", "abbb", 0.5),
        ("aaaa", "abbb", 0.75),
        (["ab"] * 4, "bbbb", 0.5),
        ("aabb", "abbb", None),
        ("abab", "baba", None),
        ("aaaa", "aaaa", None),
        ("aaaa", [""] * 4, None),
    ],
)
def test_the_share_is_what_a_machines_effect_would_add_to_the_difference(main, niche, share):
    assert list(confounds(by_tree(main, niche))) == ([Confound("seed", "main", "niche", share)] if share else [])


def test_a_machine_of_its_own_is_part_of_a_puppets_noise():
    assert not list(confounds(placed(TREES, lambda puppet: [puppet.puppet])))
    alone = placed(tree_study(trees=1, middle=0, depth=1, loss=0), lambda puppet: [puppet.arm])
    assert list(confounds(alone)) == [Confound("seed", "main", "niche", 1)]


def test_a_machine_for_each_path_spoils_only_left_against_right():
    assert list(confounds(placed(TREES, lambda puppet: [puppet.block]), outer_paths)) == [
        Confound("path", "left", "right", 1)
    ]


def test_puppets_without_data_balance_nothing():
    study = by_tree("aabb", "aabb")
    lost = study.puppets[(study.puppets["arm"] == "main") == (study.puppets["replicate"] > 2)]["puppet"]
    pages = study.pages.assign(usable=~study.pages["puppet"].isin(lost))
    assert [found.share for found in confounds(replace(study, pages=pages))] == [1]


def test_one_factor_can_be_confounded_while_the_other_is_balanced():
    (warning,) = machines.warnings(run(placed(SHOP, lambda puppet: "a" if puppet.activity == "cart" else "b")))
    assert "and “activity” coincide for “browse” against “cart” and “wish list” against “cart”:" in warning
    (warning,) = machines.warnings(run(placed(SHOP, lambda puppet: [str(puppet.treatment)])))
    assert "“pro-misinformation” against “mixed” and 3 more pairs:" in warning


def test_the_evenest_placement_of_the_shop_on_two_machines_is_no_cause_for_a_warning():
    letters = itertools.cycle("ababbaba")
    assert not list(machines.warnings(run(placed(SHOP, lambda _: next(letters)))))


def test_a_bad_balance_is_given_with_its_size():
    (warning,) = machines.warnings(run(by_tree("aaaa", "abbb")))
    assert "“mainstream” against “niche”: up to 75% of a difference" in warning


def test_the_methods_say_who_ran_where():
    said, table = machines.placement(run(by_tree(["ab", "a", "a", "a"], ["b", "b", "b", ""])))
    assert "2 machines" in said
    assert "their machines: p01 and p09. No machine was recorded for p08 and p16." in said
    assert table.frame["arms"].tolist() == ["mainstream (8)", "mainstream (2), niche (6)"]


def test_the_two_least_certain_clocks_add_to_the_spread():
    clocks = {
        puppet: {"offset_s": offset, "uncertainty_s": doubt}
        for puppet, offset, doubt in [("p01", 1.0, 0.002), ("p02", -2.0, 0.00051), ("p03", 0, 0.0001)]
    }
    (said,) = machines.clocks(run(replace(TREES, methods={"clocks": clocks})))
    assert "up to 2,000.0 ms from" in said
    assert "within 2.0 ms, so a step's true spread may be up to 2.6 ms more" in said


def test_a_run_that_recorded_neither_says_nothing():
    assert not [*machines.warnings(run(TREES)), *machines.placement(run(TREES)), *machines.clocks(run(TREES))]
