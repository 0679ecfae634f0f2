import numpy as np
import pytest
from scipy import stats

from analysis.papers.marketplace import group_test


def test_pairs_agree_with_scipys_tukey_hsd():
    rng = np.random.default_rng(0)
    groups = {name: rng.normal(size=size) + size / 10 for name, size in zip("abc", (5, 9, 14), strict=True)}
    expected = stats.tukey_hsd(*groups.values()).pvalue[np.triu_indices(3, 1)]
    assert group_test("2", "", "", groups).pairs["tukey_p"].tolist() == pytest.approx(expected)


def test_two_groups_get_mann_whitney_and_missing_scores_are_dropped():
    found = group_test("2", "", "", {"a": np.array([1, 2, np.nan]), "b": np.array([3.0, 4]), "c": np.array([np.nan])})
    assert (found.test, found.statistic, found.groups["n"].tolist()) == ("Mann-Whitney", 0, [2, 2])


def test_float_noise_does_not_split_ties():
    found = group_test("2", "", "", {"a": np.full(9, 0.3), "b": np.full(9, 0.1 + 0.2), "c": np.full(9, 0.3)})
    assert (found.statistic, found.p) == (None, None)
