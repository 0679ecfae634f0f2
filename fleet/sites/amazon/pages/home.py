"""The home page: numbered slots until 2025, a deck of cards since."""

from fleet.page import Outcome, Page
from fleet.sites.amazon.ids import ASIN
from fleet.sites.amazon.pages.markup import Node, UnknownLayout, attribute, product_links
from fleet.sites.amazon.pages.rows import (
    FRAME,
    WIDGET,
    heading,
    outermost,
    outside,
    own_items,
    read_row,
    waiting_markup,
    with_history,
)

MARK = "#gwm-Deck, #gw-layout, #gw-content-grid, #gw-card-layout, #gw-desktop-herotator, #desktop-1, #desktop-grid-1"
BANNER = "#desktop-banner, #gw-desktop-herotator"
_CARD = f"{WIDGET}, .a-cardui"
_DECK = ("#gwm-Deck", "#gwm-Deck-btf", "#gwm-window")
_SLOTS = ", ".join(
    [
        '[id^="desktop-"]:not([id^="desktop-banner"])',
        *(f"{deck} :is({_CARD})" for deck in _DECK),
        f"#rhf {WIDGET}",
    ]
)
_ROW_AREAS = "#main-content, #gw-layout, #gw-card-layout, #gwm-Deck, #gwm-Deck-btf, #rhf, .feed-carousel"


def read_home(root: Node) -> Page:
    frame = root.css(f"{FRAME}, {BANNER}")
    slots = [card for slot in outermost(outside(root.css(_SLOTS), frame)) for card in _cards(slot)]
    footer = root.css("#rhf")
    above = outside(slots, footer)
    if len(above) == len(slots):
        slots += footer  # A footer without widgets is one row.
    rows = {slot.mem_id: row for slot in slots if (row := read_row(slot))}
    _refuse_unread_rows(root, [*frame, *(slot for slot in slots if slot.mem_id in rows)])
    if not any(slot.mem_id in rows for slot in above):
        # The shop always has something to show, so this is its cut-down page or a new layout.
        raise UnknownLayout("no_components")
    return with_history(Page(Outcome.OK, lists=tuple(rows.values())), own_items(root))


def _cards(slot: Node) -> list[Node]:
    """A container of several cards with headings is not one row."""
    inner = outermost([node for node in slot.css(_CARD) if node.mem_id != slot.mem_id])
    if len(inner) == 1 and len(nested := _cards(inner[0])) > 1:
        return nested
    several = sum(bool(heading(card) and product_links(card)) for card in inner) > 1
    return [card for node in inner for card in _cards(node)] if several else [slot]


def _refuse_unread_rows(root: Node, read: list[Node]) -> None:
    """A row that is left out would raise the weight of every row under it."""
    links = product_links(root)
    stray = outside((link for _, link in links), read)
    areas = root.css(_ROW_AREAS)
    stray_ids = {link.mem_id for link in stray}
    # One product outside the rows' own areas is a notice, such as that of the shop's credit card.
    if len(outside(stray, areas)) < len(stray) or len({asin for asin, link in links if link.mem_id in stray_ids}) > 1:
        raise UnknownLayout("unread_row")
    for area in outermost(areas):
        named = (attribute(node, "data-asin") or "" for node in outside(area.css("[data-asin]"), read))
        waiting = (markup for script in outside(area.css("script"), read) for markup in waiting_markup(script))
        if any(map(ASIN.fullmatch, named)) or any(map(product_links, waiting)):
            raise UnknownLayout("unread_row")
    for shelf in root.css(".feed-carousel"):
        if product_links(shelf) and not shelf.css_first(".feed-carousel-card"):
            raise UnknownLayout("unread_cards")
    for card in root.css('.feed-carousel-card[data-sgproduct*="asin"]'):
        if not card.css_first("a[href]"):
            raise UnknownLayout("unread_cards")
