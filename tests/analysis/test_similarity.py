import itertools

import numpy as np
import pytest
from scipy import stats

from analysis.inference.design import Design
from analysis.inference.similarity import compare_similarity, vector_similarities
from analysis.results import Comparison


def compare(levels, strata, similarity):
    return compare_similarity(Comparison("m", "f"), Design(levels, strata), similarity, strata * 0)


def cosines(vectors):
    return vector_similarities(np.arange(len(vectors)), np.zeros(len(vectors), dtype=int), vectors).to_numpy()


def test_the_statistic_is_across_minus_within_without_self_pairs():
    levels = np.repeat([0, 1], 4)
    vectors = np.random.default_rng(0).normal(size=(8, 5)) + 0.7 * levels[:, None]
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def statistic(labels):
        pairs = [
            (labels[a] == labels[b], directions[a] @ directions[b]) for a, b in itertools.combinations(range(8), 2)
        ]
        return np.mean([c for same, c in pairs if not same]) - np.mean([c for same, c in pairs if same])

    null = [statistic(np.isin(range(8), chosen)) for chosen in itertools.combinations(range(8), 4)]
    found = compare(levels, levels * 0, cosines(vectors))
    assert found.effect.difference == pytest.approx(statistic(levels))
    assert found.p == pytest.approx(np.mean(np.array(null) <= statistic(levels) + 1e-12))


def test_the_interval_is_the_jackknifes():
    levels, strata = np.tile([0, 1, 2], 4), np.repeat([0, 1], 6)
    similarity = cosines(np.random.default_rng(0).normal(size=(12, 5)) + levels[:, None])
    without = [
        compare(levels[keep], strata[keep], similarity[keep][:, keep]).effect.difference
        for keep in ~np.eye(12, dtype=bool)
    ]
    effect = compare(levels, strata, similarity).effect
    assert effect.high - effect.difference == pytest.approx(stats.t.ppf(0.975, 9) * np.sqrt(11 * np.var(without)))


def test_another_factors_effect_cancels():
    levels, strata = np.tile([0, 1, 2, 3], 3), np.repeat([0, 1, 2], 4)
    found = compare(levels, strata, cosines(np.eye(3)[strata]))
    assert (found.effect.difference, found.p) == (0, 1)


def test_a_pair_that_lacks_an_unlike_depth_is_not_more_alike():
    units, depths = np.array([0, 1, 2, 0, 1]), np.array([0, 0, 0, 1, 1])
    similarity = vector_similarities(units, depths, np.array([[1.0, 0], [1, 0], [1, 0], [1, 0], [0, 1]]))
    assert similarity.loc[0, 1] == similarity.loc[0, 2] == pytest.approx(0.5)


def test_one_puppet_an_arm_has_no_pair_within():
    found = compare(np.array([0, 1]), np.array([0, 0]), cosines(np.eye(2)))
    assert found.p is None
    assert found.note
