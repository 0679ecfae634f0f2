import numpy as np
import pytest

from analysis.papers.trees import node_measures


def measure(one_page, details=(), top=20, **columns):
    ids = list("abcd")[: len(next(iter(columns.values())))]
    study = one_page(ids, observation="node", columns=columns, details=list(details), top=top)
    return node_measures(study).iloc[0]


def test_exact_views_replace_rounded_ones_and_unknown_is_not_zero(one_page):
    details = [{"item": "a", "views": 1234}, {"item": "b", "views": None}]
    assert measure(one_page, details, views=[1200, 100, None, 0])["views"] == pytest.approx(1334 / 3)
    assert np.isnan(measure(one_page, views=[None, None])[["views", "entropy"]].astype(float)).all()


def test_only_ranked_items_within_the_width_count(one_page):
    assert measure(one_page, top=2, views=[1, 1000, 3, 1000], rank=[1, None, 2, 3])["views"] == 2


@pytest.mark.parametrize(
    ("names", "ids", "details", "bits"),
    [
        (["X", "X", "Y", "Y"], ["UC1", None, None, None], [], 1),
        (["X", "X"], ["UC1", "UC2"], [], 1),
        (["X", "Renamed"], ["UC1", "UC1"], [], 0),
        (["X", None], [None, "UC1"], [{"item": "a", "channel_id": "UC1"}], 0),
        (["X", "Y", None, ""], [None] * 4, [], 1),
        (["W", "X", "Y", "Z"], [None] * 4, [], 2),
    ],
)
def test_a_channel_is_one_channel_by_id_or_by_name(one_page, names, ids, details, bits):
    assert measure(one_page, details, channel=names, channel_id=ids)["entropy"] == bits
