from dataclasses import fields, replace

import pandas as pd
import pytest

from analysis.findings import findings, pooled
from analysis.measures.planted import planted_check

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NO_MODEL = "no_such_model"


def by_name(tests):
    return {test.name: test for test in tests}


def lose(study, lost):
    """The study with these pages blocked. Their items stay, as a wall's do."""
    return replace(study, pages=study.pages.assign(usable=~lost, outcome=study.pages["outcome"].mask(lost, "blocked")))


@pytest.fixture(scope="module")
def shop(shop_study):
    return findings(shop_study, 999)


@pytest.fixture(scope="module")
def trees(tree_study, word_vectors):
    return findings(tree_study, 1999, model=word_vectors)


@pytest.mark.slow
def test_the_bubble_is_found_on_home_pages_and_not_in_search(shop):
    tests = by_name(shop.headline)
    home = tests["home:treatment"]
    assert len(tests) == 12
    assert (home.units, home.exact, home.draws) == (12, True, 24**3)
    assert home.p < 0.05 < tests["search:treatment"].p
    assert (home.effect.first, home.effect.second, home.effect.interval) == ("pro", "anti", "simultaneous")
    assert home.effect.low > 0.9
    assert {(pair.interval, pair.p >= 0.25) for pair in home.contrasts} == {("model", True)}
    assert tests["home:search_only"].smallest_p == 1 / 13
    assert min(test.p_adjusted / test.p for test in shop.headline if test.p < 0.01) <= 8


def test_stance_and_sort_are_tested_by_query(shop):
    stance, sort = shop.observed
    assert (stance.name, stance.unit, stance.units, stance.randomised) == ("search:stance", "query", 9, False)
    assert stance.p == pytest.approx(6 / 1680)
    assert (sort.units, sort.draws) == (9, 2**9)


def test_the_published_questions_are_all_answered(shop):
    assert {test.question for test in shop.published} == {"1a", "1b", "1c", "2", "3"}
    groups = {t.question: t.groups["group"].tolist() for t in shop.published if t.subject == "FSERP-MS after search"}
    assert groups == {"2": ["browse", "list", "cart", "search_only"], "3": ["pro", "neutral", "anti", "mix"]}
    assert shop.rank_shares.groupby(["sort", "rank"])["share"].sum().between(0.4, 0.95).all()


@pytest.mark.slow
def test_the_same_seed_gives_the_same_findings(shop, shop_study):
    again = findings(shop_study, 999)
    assert (again.headline, again.observed) == (shop.headline, shop.observed)
    for field in fields(shop):
        if isinstance(table := getattr(shop, field.name), pd.DataFrame):
            pd.testing.assert_frame_equal(table, getattr(again, field.name), check_exact=True)


def test_lists_are_compared_at_equal_length(tree_study):
    def first(length, of):
        items = tree_study.items
        return replace(tree_study, items=items[(items["rank"] <= length) | ~items["item"].str.startswith(of)])

    one_arm, both = (findings(first(3, of), 99, model=NO_MODEL) for of in ("niche", ""))
    assert one_arm.headline[:2] == both.headline[:2]
    assert any("first 3" in note for note in one_arm.notes)


def test_a_study_with_no_labels_still_has_a_finding(shop_study):
    found = findings(replace(shop_study, labels=shop_study.labels[:0]), 999)
    tests = by_name(found.headline)
    assert found.scores["score"].isna().all()
    assert {test.measure for test in found.headline} == {"search_lists", "home_lists"}
    assert tests["home_lists:treatment"].p < 0.05 < tests["search_lists:treatment"].p
    assert tests["home_lists:treatment"].effect.difference < 0


def test_holm_covers_the_declared_tests_only(tree_study):
    found = findings(replace(tree_study, declared_tests=("views:seed", "semantics:seed")), 999, model=NO_MODEL)
    tests = by_name(found.headline)
    assert tests["views:seed"].p_adjusted == pytest.approx(2 * tests["views:seed"].p)
    assert (tests["views:seed"].exploratory, tests["entropy:seed"].exploratory) == (False, True)
    assert tests["entropy:seed"].p_adjusted >= tests["entropy:seed"].p
    unmeasured, impossible = found.notes
    assert "semantic similarity was not measured" in unmeasured
    assert "still counted in Holm's correction: the subject matter" in impossible


@pytest.mark.slow
def test_trees_show_the_seed_and_the_depth_but_no_breadth(trees):
    tests = by_name(trees.headline + trees.observed)
    views = tests["views:seed"].effect
    assert views.interval == "randomisation"
    assert 450 < views.low < views.difference < views.high < 550
    assert tests["semantics:seed"].effect.high < 0
    assert tests["semantics:seed"].p_adjusted < 0.01
    assert tests["views:depth"].effect.difference == pytest.approx(3000, abs=60)
    assert (tests["views:depth"].units, tests["views:depth"].p) == (8, 2 / 256)
    assert tests["views:path"].effect.difference == pytest.approx(0, abs=60)
    assert tests["semantics:path"].units == 8
    assert [(t.first, t.second) for t in trees.published_trees if t.measure == "semantics"] == [
        ("main", "niche"),
        ("left", "right"),
        ("depth 1", "depth 4"),
    ]
    assert trees.published_trees[0].signed.effect == pytest.approx(views.difference, abs=2)


def test_pooling_keeps_the_trees_of_each_run_apart(trees, shop):
    paired, published = pooled([trees, shop, trees], 999)
    assert {test.units for test in paired} == {16}
    assert len(published) == 6


def test_losing_one_arms_deep_nodes_does_not_bias_the_estimate(tree_study):
    niche = tree_study.puppets.query("arm == 'niche' and replicate > 1")["puppet"]
    study = lose(tree_study, tree_study.pages["puppet"].isin(niche) & (tree_study.pages["depth"] > 2))
    found = findings(study, 999, model=NO_MODEL)
    tests = by_name(found.headline + found.observed)
    assert tests["views:seed"].effect.difference == pytest.approx(500, abs=50)
    assert tests["views:depth"].units == 5
    assert found.nodes["views"].isna().sum() == 18
    assert found.attrition[["arm", "lost", "reasons"]].to_numpy().tolist() == [
        ["main", 0, ""],
        ["niche", 18, "blocked 18"],
    ]
    assert any("biased" in note for note in found.notes)


@pytest.mark.parametrize("name", ["shop_study", "tree_study"])
@pytest.mark.parametrize("state", ["not begun", "all blocked", "no items", "one puppet", "one arm"])
@pytest.mark.slow
def test_a_run_with_nothing_to_compare_gives_no_p(request, name, state):
    study = request.getfixturevalue(name)
    study = {
        "not begun": replace(study, pages=study.pages[:0], items=study.items[:0], finished=False),
        "all blocked": lose(study, study.pages["usable"]),
        "no items": replace(study, items=study.items[:0]),
        "one puppet": lose(study, study.pages["puppet"] != "p0"),
        "one arm": replace(study, factors={}, puppets=study.puppets.assign(arm="all")),
    }[state]
    found = findings(study, 99, model=NO_MODEL)
    assert all(test.p is None and test.note for test in found.headline)
    assert found.scores.loc[~study.pages["usable"], "score"].isna().all()
    assert len(pooled([found], 99)[0]) <= 4


@pytest.mark.slow
def test_nullable_columns_give_the_same_tests(tree_study, shop_study, shop):
    def nullable(study):
        names = ("puppets", "pages", "items", "labels", "details")
        return replace(study, **{name: getattr(study, name).convert_dtypes() for name in names})

    assert findings(nullable(shop_study), 999).headline == shop.headline
    plain, other = (findings(study, 99, model=NO_MODEL) for study in (tree_study, nullable(tree_study)))
    assert (plain.headline, plain.observed) == (other.headline, other.observed)


def test_planted_values_are_checked_and_a_missing_estimate_fails(tree_study):
    row = {"measure": "views", "factor": "seed", "level": "main", "against": "niche", "value": 500, "tolerance": 50}
    rows = [row, row | {"value": 0}, row | {"measure": "home"}]
    assert planted_check(replace(tree_study, methods={"planted": rows}))["within"].tolist() == [True, False, False]
    assert planted_check(tree_study).empty
