import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.multitest import multipletests

from analysis.inference.design import Design
from analysis.inference.holm import holm
from analysis.inference.means import compare_means
from analysis.inference.model import Model
from analysis.inference.redrawn import Redrawn
from analysis.measures.adjust import unit_means
from analysis.results import Comparison

UNEVEN = np.array([0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 0, 1]), np.array([0] * 5 + [1] * 5 + [2] * 2)


def compare(levels, strata, values, **options):
    return compare_means(Comparison("m", "f"), Design(np.array(levels), np.array(strata), **options), values, "abcd")


def noise(size, seed=0):
    return np.random.default_rng(seed).normal(size=size)


@pytest.mark.parametrize("sizes", [(4, 4), (3, 3, 3)])
def test_one_stratum_agrees_with_scipys_enumeration(sizes):
    levels = np.repeat(range(len(sizes)), sizes)
    values = noise(len(levels)) + levels
    groups = [values[levels == level] for level in range(len(sizes))]
    expected = stats.permutation_test(
        groups, lambda *groups, axis: stats.f_oneway(*groups, axis=axis).statistic, alternative="greater"
    )
    found = compare(levels, levels * 0, values)
    assert (found.p, found.draws) == (pytest.approx(expected.pvalue), len(expected.null_distribution))


def test_unequal_arms_are_redrawn_with_welchs_statistic():
    levels = np.repeat([0, 1], [4, 7])
    values = noise(11) * (3 - 2 * levels) + levels

    def welch(first, second, axis):
        return np.abs(stats.ttest_ind(first, second, axis=axis, equal_var=False).statistic)

    expected = stats.permutation_test((values[:4], values[4:]), welch, alternative="greater").pvalue
    assert Redrawn(Model.of_levels(Design(levels, levels * 0))).p(values[:, None])[0] == pytest.approx(expected)
    assert compare(levels, levels * 0, values).p >= expected


def test_every_assignment_within_strata_is_drawn_once():
    levels, strata = UNEVEN
    rows = np.concatenate(list(Design(levels, strata).redraw(width=10**5)))
    expected = itertools.product(*(set(itertools.permutations(levels[strata == s].tolist())) for s in range(3)))
    assert sorted(map(tuple, rows.tolist())) == sorted(sum(parts, ()) for parts in expected)


@pytest.mark.parametrize("seed", range(3))
def test_the_interval_ends_where_the_test_begins_to_reject(seed):
    levels, strata = UNEVEN
    values = noise(12, seed) + 5 * strata
    effect = compare(levels, strata, values).effect
    shifts = [effect.low - 1e-6, effect.low + 1e-6, effect.high - 1e-6, effect.high + 1e-6]
    rejected = [compare(levels, strata, values - shift * (levels == 0)).p <= 0.05 for shift in shifts]
    assert (effect.interval, rejected) == ("randomisation", [True, False, False, True])


def test_a_design_too_small_to_invert_gets_the_linear_models_interval():
    table = pd.DataFrame({"level": [0, 1, 2, 3] * 3, "stratum": np.repeat([0, 1, 2], 4), "value": noise(12)})
    model = ols("value ~ C(level) + C(stratum)", table).fit()
    pair = compare(table["level"], table["stratum"], table["value"].to_numpy()).contrasts[0]
    assert pair.interval == "model"
    assert [-pair.high, -pair.low] == pytest.approx(model.conf_int().loc["C(level)[T.1]"].tolist())


@pytest.mark.parametrize(("strata", "draws", "least"), [(1, 999, 2 / 70), (5, 999, 1 / 1000)])
def test_p_is_never_below_the_smallest_of_the_design(strata, draws, least):
    levels = np.tile([0, 1], 4 * strata)
    found = compare(levels, np.repeat(range(strata), 8), 100 * levels + noise(len(levels)), draws=draws)
    assert found.p == found.smallest_p == pytest.approx(least)


def test_sampling_a_large_stratum_agrees_with_students_test():
    levels = np.tile([0, 1], 30)
    values = noise(60) + 0.3 * levels
    expected = stats.ttest_ind(values[::2], values[1::2]).pvalue
    assert compare(levels, levels * 0, values).p == pytest.approx(expected, abs=0.01)


def test_identical_puppets_show_no_effect_whatever_they_lack():
    puppet, cell = np.indices((12, 50)).reshape(2, -1)
    values = np.where(noise(600) > 1, np.nan, noise(50)[cell] - noise(50).mean())
    found = compare(*UNEVEN, unit_means(puppet, cell, values).sort_index().to_numpy())
    assert (found.p, found.effect.low, found.effect.high) == (1, 0, 0)


def test_levels_that_share_no_stratum_are_not_compared():
    assert compare([0, 0, 1, 1], [0, 0, 1, 1], noise(4)).p is None


def test_a_missing_cell_does_not_move_a_units_mean():
    units = pd.Series(list("aaabbbcc"))
    means = unit_means(units, np.array([0, 1, 2, 0, 1, 2, 3, 4]), np.array([30, 20, 10, 31, 21, np.nan, 5, 7]))
    assert means.to_dict() == pytest.approx({"a": 20, "b": 21, "c": 6})


@given(st.lists(st.floats(0.0001, 1), min_size=1, max_size=8))
def test_holm_is_monotone_and_between_no_correction_and_bonferronis(ps):
    adjusted = holm(sorted(ps))
    assert adjusted == sorted(adjusted)
    assert all(p <= q <= p * len(ps) for p, q in zip(sorted(ps), adjusted, strict=True))


def test_holm_agrees_with_statsmodels():
    ps = [0.04, 0.001, 0.03, 0.6, 0.03]
    assert holm(ps) == pytest.approx(multipletests(ps, method="holm")[1])
