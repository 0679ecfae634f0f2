"""The sites keep what the labelling page shows."""

import gzip
import re

import pytest

from fleet.base.settings import Settings
from fleet.sites import find_site


def stored(site, url):
    return not any(re.search(pattern, f"GET {url}") for pattern in find_site(site).scope(Settings()).media)


@pytest.mark.parametrize(
    ("site", "url", "kept"),
    [
        ("amazon", "https://m.media-amazon.com/images/I/71a+b._AC_UY218_.jpg", True),
        ("amazon", "https://images-na.ssl-images-amazon.com/images/I/71a._AC_UL160_SR160,160_.jpg", True),
        ("amazon", "https://m.media-amazon.com/images/I/71a._SL1500_.jpg", False),
        ("amazon", "https://m.media-amazon.com/images/I/71a._SX3000_.jpg", False),
        ("amazon", "https://m.media-amazon.com/images/I/61x._RC|11Y.js", False),
        ("youtube", "https://i.ytimg.com/vi/aaaaaaaaaaa/hqdefault.jpg?sqp=1", True),
        ("youtube", "https://i.ytimg.com/vi/aaaaaaaaaaa/maxresdefault.jpg", False),
        ("youtube", "https://i.ytimg.com/sb/aaaaaaaaaaa/storyboard3_L1/M0.jpg", False),
    ],
)
def test_small_pictures_of_items_are_stored(site, url, kept):
    assert stored(site, url) == kept


@pytest.mark.slow
@pytest.mark.long
def test_the_pictures_on_real_lists_would_be_stored(real):
    for path in [*(real / "amazon/pages").glob("search_*"), real / "amazon/pages/home_com_history_2024.html.gz"]:
        page = find_site("amazon").parse(gzip.decompress(path.read_bytes()))
        urls = [url for shown in page.lists for item in shown.items if (url := item.fields["image"])]
        assert [url for url in urls if not stored("amazon", url)] == [], path.name


def test_real_product_pages_give_their_descriptions(real):
    for path in (real / "amazon/pages").glob("product_*"):
        description = find_site("amazon").parse(gzip.decompress(path.read_bytes())).facts["description"]
        assert len(description) > 100, path.name
        assert not re.search(r"[{}]", description), path.name
