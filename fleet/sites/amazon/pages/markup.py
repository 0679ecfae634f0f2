"""What product cards have in common, wherever they are shown."""

import re
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborNode as Node

from fleet.sites.amazon.ids import linked_item
from fleet.sites.numbers import parse_count, parse_price, parse_rating

__all__ = [
    "Node",
    "UnknownLayout",
    "ancestors",
    "attribute",
    "card_fields",
    "is_advert_link",
    "is_hidden",
    "language_of",
    "product_links",
    "text",
]

_ADVERT_LINK = re.compile(r"/sspa/click|/gp/slredirect/|//aax[\w.-]*\.amazon")
_REVIEWS_LINK = 'a[href*="customerReviews"], a[href*="product-reviews"]'
_STARS = '[class*="a-icon-star"] .a-icon-alt, [class*="a-star"] .a-icon-alt'
_HIDDEN = re.compile(r"\b(aok|a)-hidden\b|display:\s*none")
_PRICE = ".a-price:not(.a-text-price)"
_AMOUNT = re.compile(r"[\d\s.,]")
_NUMBER = re.compile(r"\d(?:\d|[.,](?=\d)|\s(?=\d{3}(?!\d)))*")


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


def is_hidden(node: Node) -> bool:
    return any(
        "hidden" in outer.attrs or _HIDDEN.search(f"{attribute(outer, 'class')} {attribute(outer, 'style')}")
        for outer in ancestors(node)
        if outer.is_element_node
    )


def language_of(node: Node) -> str | None:
    return attribute(node.parser.root, "lang")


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
    price = _price(card)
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
    language = language_of(link)
    shown = parse_count((text(link) or "").replace(stars or "", ""), language)
    if shown and shown.exact:
        return shown.value
    label = " ".join((attribute(link, "aria-label") or "").split()).replace(stars or "", "")
    numbers = _NUMBER.findall(label[-200:])
    if not shown:
        # With more numbers, the label names the stars too, and nothing says which is which.
        named = parse_count(label, language) if len(numbers) == 1 else None
        return named.value if named and named.exact else None
    # In any language, a number of the label is taken if the text bears it out.
    counts = (count.value for number in numbers if (count := parse_count(number)))
    return next((count for count in counts if abs(count - shown.value) <= shown.value / 10), shown.value)


def _price(card: Node) -> str | None:
    """A card whose own price block is missing may still show another format's or seller's price."""
    own = card.css_first('[data-cy="price-recipe"]')
    if not own and card.css_first('[data-cy$="-recipe"]'):
        return None
    amount = (own and own.css_first(_PRICE)) or card.css_first(_PRICE)
    return text(amount.css_first(".a-offscreen") if amount else card.css_first('[class*="sc-price"]'))


def _image(card: Node) -> str | None:
    """Badges are pictures too, of the same class, but lie outside the links to the product."""
    for image in _matches(card, "img"):
        link = next((node for node in ancestors(image) if node.tag == "a"), None)
        unlinked = not link and not card.css_first("[data-cy], a img")
        if unlinked or linked_item(attribute(link, "href")):
            sources = (attribute(image, name) for name in ("data-src", "src", "data-a-hires"))
            if source := next((s for s in sources if s and s.startswith(("https://", "/images/I/"))), None):
                return source
    return None
