from dataclasses import replace

import pytest

from analysis.measures.noise import noise_floor, overlap, rank_biased_overlap
from analysis.measures.scores import page_scores, top_items


@pytest.mark.parametrize(
    ("second", "jaccard", "rbo"), [("abc", 1, 1), ("xyz", 0, 0), ("bac", 1, 0.9), ("abx", 0.5, 0.73), ("ab", 2 / 3, 1)]
)
def test_overlaps(second, jaccard, rbo):
    assert (overlap("abc", second), rank_biased_overlap("abc", second)) == pytest.approx((jaccard, rbo))


def test_twins_are_compared_where_there_are_any(tree_study, shop_study):
    arm = tree_study.items["item"].str.rstrip("0123456789")
    alike = replace(tree_study, items=tree_study.items.assign(item=arm + tree_study.items["rank"].astype(str)))
    twins, others = (noise_floor(page_scores(study), top_items(study), 0) for study in (alike, shop_study))
    assert twins.iloc[0].tolist()[:5] == ["node", "twins", 72, 1, pytest.approx(1)]
    assert set(others["basis"]) == {"all puppets"}
    assert (others["score_difference"] > 0).all()
