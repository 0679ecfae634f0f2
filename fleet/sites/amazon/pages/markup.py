"""What product cards have in common, wherever they are shown."""

import re
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborNode as Node

from fleet.sites.amazon.ids import linked_item
from fleet.sites.numbers import parse_count, parse_price, parse_rating

__all__ = ["Node", "UnknownLayout", "ancestors", "attribute", "card_fields", "is_advert_link", "product_links", "text"]

_ADVERT_LINK = re.compile(r"/sspa/click|/gp/slredirect/|//aax[\w.-]*\.amazon")
_REVIEWS_LINK = 'a[href*="customerReviews"], a[href*="product-reviews"]'
_STARS = '[class*="a-icon-star"] .a-icon-alt, [class*="a-star"] .a-icon-alt'
_AMOUNT = re.compile(r"[\d\s.,]")
_LAST_NUMBER = re.compile(r"\d(?:[\d.,]|\s(?=\d{3}))*(?=\D*$)")


class UnknownLayout(Exception):
    """The page is of a known kind but cannot be read in full. The message is the outcome's reason."""


def attribute(node: Node | None, name: str) -> str | None:
    return None if node is None else node.attrs.get(name) or None


def text(node: Node | None) -> str | None:
    if node is None:
        return None
    # Text that the page's script shortens is there twice.
    return " ".join((node.css_first(".a-truncate-full") or node).text().split()) or None


def ancestors(node: Node) -> Iterator[Node]:
    """The node, then each element around it."""
    current: Node | None = node
    while current is not None and current.tag != "html":
        yield current
        current = current.parent


def _matches(node: Node, css: str) -> Iterator[Node]:
    """The first match is found without a walk through the rest, and is mostly all that is wanted."""
    if first := node.css_first(css):
        yield first
        yield from node.css(css)[1:]


def product_links(node: Node) -> list[tuple[str, Node]]:
    return [(item, link) for link in node.css("a[href]") if (item := linked_item(attribute(link, "href")))]


def is_advert_link(link: Node) -> bool:
    return bool(_ADVERT_LINK.search(attribute(link, "href") or ""))


def card_fields(card: Node | None) -> dict[str, Any]:
    """With no card, the same keys, all unknown."""
    if card is None:
        return dict.fromkeys(("rating", "rating_count", "price", "currency", "image"))
    stars = text(card.css_first(_STARS))
    price = text(card.css_first(".a-price:not(.a-text-price) .a-offscreen") or card.css_first('[class*="sc-price"]'))
    counts = (_rating_count(link, stars) for link in _matches(card, _REVIEWS_LINK))
    return {
        "rating": parse_rating(stars or _stars_label(card)),
        "rating_count": next((count for count in counts if count is not None), None),
        "price": parse_price(price),
        # The currency follows the visitor, not the marketplace.
        "currency": _AMOUNT.sub("", price or "") or None,
        "image": _image(card),
    }


def _stars_label(card: Node) -> str | None:
    """Some carousels leave the icon blank and label the link around it."""
    icon = card.css_first('a[aria-label] > [class*="a-icon-star"]')
    label = attribute(icon.parent, "aria-label") if icon else None
    return label if label and len(re.findall(r"\d[\d.,]*", label)) > 1 else None


def _rating_count(link: Node, stars: str | None) -> int | None:
    """The link's text may be rounded, as "(1.7K)"; its label is exact."""
    shown = parse_count((text(link) or "").replace(stars or "", ""))
    label = " ".join((attribute(link, "aria-label") or "").split()).replace(stars or "", "")
    if (named := parse_count(label)) and named.exact and (not shown or not shown.exact):
        return named.value
    # In a language whose words are unknown, the label's number is taken if the text bears it out.
    last = _LAST_NUMBER.search(label[-80:])
    bare = parse_count(last[0]) if last else None
    if shown and not shown.exact and bare and abs(bare.value - shown.value) <= shown.value / 10:
        return bare.value
    return shown.value if shown else None


def _image(card: Node) -> str | None:
    image = card.css_first("img.s-image, img.sc-product-image") or card.css_first("img")
    sources = (attribute(image, name) for name in ("data-src", "src", "data-a-hires"))
    return next((source for source in sources if source and source.startswith(("https://", "/images/I/"))), None)
