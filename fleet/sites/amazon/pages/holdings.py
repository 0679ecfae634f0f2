"""Pages that show what an account holds. Their one list is that and nothing else."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from fleet.page import Item, ItemList, Outcome, Page
from fleet.sites.amazon.ids import ASIN
from fleet.sites.amazon.pages.markup import Node, UnknownLayout, attribute, card_fields, is_hidden, product_links, text
from fleet.sites.amazon.pages.rows import (
    FRAME,
    WIDGET,
    listed_ids,
    outermost,
    outside,
    own_items,
    read_cards,
    read_rows,
    with_history,
    with_listed,
)
from fleet.sites.numbers import parse_count, parse_price

_EMPTY_CART = ".sc-your-amazon-cart-is-empty, #sc-empty-cart"
_EMPTY_LIST = "#no-items-section, .al-intro-banner"
_EMPTY_HISTORY = ".p13n-empty-ybh"
CART = f"#sc-active-cart, #activeCartViewForm, {_EMPTY_CART}"
LIST = f"#wishlist-page, #g-items, {_EMPTY_LIST}"
_HISTORY_OFF = "#browsingHistoryDisabledMessage"
_HISTORY_WIDGET = '[data-card-metrics-id*="desktop-ybh"]'
# Charts and other lists use the same grid, so the grid alone is no mark.
HISTORY = f'{_HISTORY_WIDGET}, .p13n-ybh-metadata, {_EMPTY_HISTORY}, {_HISTORY_OFF}, #gridItemRoot a[href*="ybh"]'
HISTORY_OFF = "history_off"
_ROW = f"{WIDGET}, [data-a-carousel-options]"
_CART_ROWS = f"#sc-rec-right, #sc-rec-bottom, {_ROW}"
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
    recommended, unread = _recommended(root)
    facts = {
        "saved_for_later": [
            {"id": item.id, "quantity": item.fields["quantity"]}
            for row in root.css('[data-itemtype="saved"]')
            for item in _cart_items([row])
        ],
        "recommended": _in_brief(recommended),
    }
    empty = bool(root.css_first(_EMPTY_CART) or says_empty or (subtotal and not subtotal.value))
    return _holding(held, empty, facts).with_unread(unread)


def _recommended(root: Node) -> tuple[tuple[ItemList, ...], list[str]]:
    """The rows beside and under what is held, and the headings of any that cannot be read."""
    own = root.css(f"{FRAME}, #rhf, #sc-active-cart, #sc-saved-cart, #sw-atc-details-single-container")
    areas = outermost(outside(root.css(_CART_ROWS), own))
    return read_rows(slot for area in areas for slot in outermost(area.css(_ROW)) or [area])


def _in_brief(rows: tuple[ItemList, ...]) -> list[dict[str, Any]]:
    return [{"heading": row.heading, "ids": [item.id for item in row.items]} for row in rows]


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
    status = attribute(root.css_first("[data-browsing-history-status]"), "data-browsing-history-status")
    if status.upper() != "ENABLED" if status else _says(root, _HISTORY_OFF):
        return Page(Outcome.UNAVAILABLE, HISTORY_OFF)
    widget = root.css_first(_HISTORY_WIDGET) or root
    cards = [read_cards(card) for card in outermost(widget.css("#gridItemRoot, .p13n-grid-content"))]
    listed = attribute(widget.css_first("[data-client-recs-list]"), "data-client-recs-list")
    if not listed and not all(cards):
        raise UnknownLayout("card_without_id")
    rendered = {item.id: item for card in cards for item in list(card.values())[:1]}
    items = with_listed(rendered, listed_ids(listed or []))
    return _holding(items, not cards and (listed == "[]" or _says(root, _EMPTY_HISTORY)), {})


def _says(root: Node, notice: str) -> bool:
    """Notices are sent with every page, hidden until they apply."""
    return not all(map(is_hidden, root.css(notice)))


def read_added(root: Node) -> Page:
    """The page that follows an add. Only the cart or list itself proves that it worked."""
    recommended, unread = _recommended(root)
    page = Page(Outcome.OK, lists=recommended, facts={"recommended": _in_brief(recommended)})
    return with_history(page, own_items(root)).with_unread(unread)


def _holding(items: list[Item], says_empty: bool, facts: dict[str, Any]) -> Page:
    if not items and not says_empty:
        raise UnknownLayout("no_rows")
    return Page(Outcome.OK if items else Outcome.EMPTY, lists=(ItemList(None, tuple(items)),), facts=facts)
