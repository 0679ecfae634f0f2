"""Pages that show what an account holds. Their one list is that and nothing else."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from fleet.page import Item, ItemList, Outcome, Page
from fleet.sites.amazon.ids import ASIN
from fleet.sites.amazon.pages.components import read_cards, read_component
from fleet.sites.amazon.pages.markup import Node, UnknownLayout, attribute, card_fields, product_links, text
from fleet.sites.numbers import parse_count, parse_price

_EMPTY_CART = ".sc-your-amazon-cart-is-empty, #sc-empty-cart"
_EMPTY_LIST = "#no-items-section, .al-intro-banner"
_EMPTY_HISTORY = ".p13n-empty-ybh"
CART = f"#sc-active-cart, #activeCartViewForm, {_EMPTY_CART}"
LIST = f"#wishlist-page, #g-items, {_EMPTY_LIST}"
HISTORY = f"#gridItemRoot, {_EMPTY_HISTORY}"
ADDED = "#sw-atc-confirmation, #NATC_SMART_WAGON_CONF_MSG_SUCCESS, #huc-atwl-header-section"


def read_cart(root: Node) -> Page:
    rows = root.css('[data-itemtype="active"]')
    held = _cart_items(rows)
    subtotal = parse_count(re.sub(r"\D", "", text(root.css_first("#sc-subtotal-label-activecart")) or ""))
    # The subtotal leaves out rows that are not ticked, so it can only be too high if rows went unread.
    if len(root.css("#sc-active-cart .sc-list-item[data-asin]")) > len(rows) or (
        subtotal and subtotal.value > sum(item.fields["quantity"] for item in held)
    ):
        raise UnknownLayout("unread_rows")
    says_empty = re.search(r"(cart|basket) is empty", text(root.css_first("#sc-active-cart")) or "", re.IGNORECASE)
    suggested = (read_component(slot) for slot in root.css("#sc-rec-bottom [data-a-carousel-options]"))
    facts = {
        "saved_for_later": [
            {"id": item.id, "quantity": item.fields["quantity"]}
            for row in root.css('[data-itemtype="saved"]')
            for item in _cart_items([row])
        ],
        "recommended": [{"heading": s.heading, "ids": [item.id for item in s.items]} for s in suggested if s],
    }
    return _holding(held, bool(root.css_first(_EMPTY_CART) or says_empty or (subtotal and not subtotal.value)), facts)


def _cart_items(rows: list[Node]) -> list[Item]:
    """One item can have several rows, one for each seller."""
    items: dict[str, Item] = {}
    quantities: Counter[str] = Counter()
    for row in rows:
        asin, quantity = attribute(row, "data-asin") or "", parse_count(attribute(row, "data-quantity"))
        if not ASIN.fullmatch(asin) or quantity is None:
            raise UnknownLayout("row_without_id")
        quantities[asin] += quantity.value
        fields = card_fields(row) | {"price": parse_price(attribute(row, "data-price")), "quantity": quantities[asin]}
        items[asin] = Item(asin, next(filter(None, map(text, row.css(".sc-product-title"))), None), fields=fields)
    return list(items.values())


def read_list(root: Node) -> Page:
    rows = root.css("#g-items li[data-itemid]")
    if len(root.css('a[id^="itemName_"]')) > len(rows):
        raise UnknownLayout("unread_rows")
    items = []
    for row in rows:
        params = attribute(row, "data-reposition-action-params")
        named = re.search(r"ASIN:([0-9A-Z]{10})", params or "")
        if asin := named[1] if named else next((asin for asin, _ in product_links(row)), None):
            name = row.css_first('[id^="itemName_"]')
            items.append(Item(asin, text(name) or attribute(name, "title"), fields=card_fields(row)))
        elif not params:  # With them, it is a note that the owner typed, and no product.
            raise UnknownLayout("row_without_id")
    rest = [attribute(field, "value") or "" for field in root.css('input[name="showMoreUrl"]')]
    more = bool(rest and re.search(r"(paginationToken|lek)=[^&]", rest[-1])) and not root.css_first("#endOfListMarker")
    page = _holding(items, not rows and root.css_first(_EMPTY_LIST) is not None, {"more": more})
    return replace(page, flags=("more_items",) if more else ())


def read_history(root: Node) -> Page:
    cards = [read_cards(card) for card in root.css("#gridItemRoot")]
    if not all(cards):
        raise UnknownLayout("card_without_id")
    return _holding([next(iter(card.values())) for card in cards], root.css_first(_EMPTY_HISTORY) is not None, {})


def read_added(root: Node) -> Page:
    """The page that follows an add. Only the cart or list itself proves that it worked."""
    return Page(Outcome.OK)


def _holding(items: list[Item], says_empty: bool, facts: dict[str, Any]) -> Page:
    if not items and not says_empty:
        raise UnknownLayout("no_rows")
    return Page(Outcome.OK if items else Outcome.EMPTY, lists=(ItemList(None, tuple(items)),), facts=facts)
