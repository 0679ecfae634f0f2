import numpy as np
import pytest

from analysis.papers.bootstrap import bootstrap, compare_trees


@pytest.mark.parametrize("draw", ["standard_normal", "standard_cauchy", "standard_exponential"])
def test_it_agrees_with_resampling_pair_by_pair(draw):
    rng = np.random.default_rng(0)
    across, within = getattr(rng, draw)(16) + 3, getattr(rng, draw)(32)
    effects = rng.choice(across, (200_000, 16)).mean(axis=1) - rng.choice(within, (200_000, 32)).mean(axis=1)
    found = bootstrap(across, within, 1_000_000, 0)
    assert found.effect == pytest.approx(effects.mean(), abs=0.01 * effects.std())
    below = [np.mean(effects <= end) for end in (*found.ci95, *found.ci99)]
    assert below == pytest.approx([0.025, 0.975, 0.005, 0.995], abs=0.001)


def test_a_great_many_pairs_give_the_normal_interval():
    within = np.random.default_rng(0).normal(size=40_000)
    low, high = bootstrap(np.ones(10), within, 1_000_000, 0).ci95
    assert (high - low) / 2 == pytest.approx(1.96 * within.std() / 200, rel=0.01)


def test_both_readings_pair_trees_at_the_positions_that_they_share():
    first, second = np.array([[13, 3], [15, np.nan]]), np.array([[10, 0], [10, 0]])
    found = compare_trees("views", "ab", first, second, 1_000_000, 0)
    assert found.signed.effect == pytest.approx(4, abs=0.01)
    assert found.absolute.effect == pytest.approx(4 - 4 / 8, abs=0.01)


def test_a_tree_is_also_paired_with_itself():
    unrelated = np.eye(8)[:, None, :]
    found = compare_trees("semantics", "ab", unrelated[:4], unrelated[4:], 1_000_000, 0)
    assert found.signed.effect == pytest.approx(-0.25, abs=0.001)
    assert found.signed.significant


def test_equal_trees_have_no_effect():
    assert compare_trees("views", "ab", np.ones((2, 3)), np.ones((2, 3)), 100, 0).signed.ci99 == (0, 0)
