"""A product's page."""

from typing import Any

from fleet.page import Outcome, Page
from fleet.sites.amazon.ids import linked_item
from fleet.sites.amazon.pages.markup import (
    Node,
    UnknownLayout,
    attribute,
    card_fields,
    language_of,
    product_links,
    text,
)
from fleet.sites.amazon.pages.rows import FRAME, WIDGET, outermost, outside, own_items, read_rows, with_history
from fleet.sites.numbers import parse_count, parse_currency, parse_price, parse_rating

MARK = "#productTitle, #ebooksProductTitle, #dp-container"
CART_BUTTONS = ("add-to-cart-button", "add-to-cart-button-ubb")
_SLOTS = '[id^="sims-"], [id^="multi-entity-sims-"], [id^="similarities_feature_div"], [id^="sp_detail"]'
_ANY_ROW = f".p13n-sc-shoveler, {WIDGET}, [data-a-carousel-options]"
# The seller's own presentation, and the product's other formats and sizes.
_ABOUT_IT = '[id^="aplus"], #centerCol, #rightCol, #leftCol'
_PRICES = ("#corePrice_feature_div .a-price:not(.a-text-price)", "#buybox .priceToPay")
_DESCRIPTIONS = ("#bookDescription_feature_div .a-expander-content", "#productDescription", "#feature-bullets ul")


def read_product(root: Node) -> Page:
    own = attribute(root.css_first('input[name="ASIN"], input[name="ASIN.0"]'), "value")
    own = own or linked_item(attribute(root.css_first('link[rel="canonical"]'), "href"))
    title = text(root.css_first("#productTitle, #ebooksProductTitle"))
    if not own or not title:
        raise UnknownLayout("no_product")
    facts = {
        "item": own,
        "title": title,
        "description": next(filter(None, map(_prose, map(root.css_first, _DESCRIPTIONS))), None),
        "offer": _offer(root),
        "cart_buttons": [name for name in CART_BUTTONS if root.css_first(f"#{name}")],
        "list_needs_sign_in": root.css_first('#wishListMainButton a[href*="/ap/signin"]') is not None,
    }
    rows, unread = read_rows(_slots(root), own)
    return with_history(Page(Outcome.OK, lists=rows, facts=facts), own_items(root)).with_unread(unread)


def _offer(root: Node) -> dict[str, Any]:
    """The fields of the product itself, as a card would have them. The price is the one in the buy box."""
    amount = next(filter(None, map(root.css_first, _PRICES)), None)
    price = (text(amount.css_first(".a-offscreen")) or text(amount)) if amount else None
    count = parse_count((text(root.css_first("#acrCustomerReviewText")) or "").strip("()"), language_of(root))
    return card_fields(None) | {
        "price": parse_price(price),
        "currency": parse_currency(price),
        "rating": parse_rating(attribute(root.css_first("#acrPopover"), "title")),
        "rating_count": count.value if count else None,
    }


def _slots(root: Node) -> list[Node]:
    named = root.css(_SLOTS)
    # A container's name may be new, though it is a row of products.
    others = outside(root.css(_ANY_ROW), [*named, *root.css(f"{FRAME}, {_ABOUT_IT}")])
    rows = [node for node in others if len({asin for asin, _ in product_links(node)}) > 1]
    order = {node.mem_id: place for place, node in enumerate(root.css(f"{_SLOTS}, {_ANY_ROW}"))}
    return sorted(outermost([*named, *rows]), key=lambda slot: order[slot.mem_id])


def _prose(node: Node | None) -> str | None:
    if node is None:
        return None
    parts = (part.text() for part in node.traverse(include_text=True) if part.tag == "-text" and _shown(part))
    return " ".join(" ".join(parts).split()) or None


def _shown(text_node: Node) -> bool:
    return text_node.parent is not None and text_node.parent.tag not in ("script", "style")
