"""Real pages, cut or with their cards' parts removed or reordered: each value is right or null, or the page refused."""

import gzip
import random

import pytest
from selectolax.lexbor import LexborHTMLParser

from fleet.sites.amazon.pages import parse

SEARCH_CARD = '[data-component-type="s-search-result"]'
ROW_CARD = "li.a-carousel-card, li.feed-carousel-card"
PARTS = (
    '[data-cy="title-recipe"], [data-cy="reviews-block"], [data-cy="image-container"], [data-cy="delivery-recipe"], '
    '[data-cy="price-recipe"], a:has(h2), h2, img, .a-icon-alt, i[class*="a-icon-star"], '
    'a[href*="customerReviews"], a[href*="product-reviews"], '
    '.a-price .a-offscreen, [class*="sc-price"], .a-truncate-full, .puis-sponsored-label-text'
)
ROUNDS = pytest.mark.parametrize("rounds", [2, pytest.param(40, marks=pytest.mark.long)])


@pytest.fixture(scope="module")
def pages(real):
    bodies = {path.name: gzip.decompress(path.read_bytes()) for path in sorted(real.glob("amazon/pages/*.html.gz"))}
    return [(name, body, page) for name, body in bodies.items() if (page := parse(body)).lists]


@ROUNDS
def test_a_page_that_is_cut_anywhere_is_whole_or_refused(pages, rounds):
    rng = random.Random(14)
    for name, body, whole in pages:
        for _ in range(rounds):
            at = rng.randrange(len(body))
            # As it was sent, and as a browser gives it back, with its tags closed.
            closed = [LexborHTMLParser(body[:at]).html.encode()] if b"<html" in body else []
            for page in map(parse, (body[:at], *closed)):
                if page.outcome.usable:
                    assert (page.outcome, page.lists) == (whole.outcome, whole.lists), (name, at)
                    assert page.facts.get("next") == whole.facts.get("next"), (name, at)


def damage(card, rng):
    if not (parts := card.css(PARTS)):
        return
    part = rng.choice(parts)
    if rng.random() < 0.6:
        part.decompose()
    elif others := [node for node in part.parent.iter() if node.mem_id != part.mem_id]:
        rng.choice(others).insert_before(part)
        part.decompose()


@ROUNDS
def test_a_card_that_loses_or_moves_a_part_keeps_its_rank_and_gives_no_wrong_value(pages, rounds):
    rng, compared = random.Random(14), 0
    for name, body, whole in pages:
        for turn in range(rounds if name.startswith(("search", "product", "home")) else 0):
            tree = LexborHTMLParser(body)
            for card in tree.css(SEARCH_CARD if name.startswith("search") else ROW_CARD):
                # A card that is only a picture would be gone without it.
                if len(card.css("a[href]")) > 1:
                    damage(card, rng)
            page = parse(tree.html.encode())
            assert page.outcome == "ok", (name, turn, page.reason)
            for before, after in zip(whole.lists, page.lists, strict=True):
                for right, item in zip(before.items, after.items, strict=True):
                    where = (name, turn, right.id)
                    assert (item.id, item.sponsored, item.kind) == (right.id, right.sponsored, right.kind), where
                    assert same_title(item.title, right.title), (*where, item.title, right.title)
                    for key, value in right.fields.items():
                        assert item.fields[key] in (value, None), (*where, key)
                    compared += 1
    assert compared > 500


def same_title(title, right):
    """A card may name its product twice, once shortened."""
    return title is None or title[:20] == right[:20]
