"""Pages made of rows and cards of recommendations: the home page and a product's page."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from itertools import chain

from selectolax.lexbor import LexborHTMLParser

from fleet.page import Item, ItemList, Outcome, Page
from fleet.sites.amazon.ids import ASIN, linked_item
from fleet.sites.amazon.pages.markup import (
    Node,
    UnknownLayout,
    ancestors,
    attribute,
    card_fields,
    is_advert_link,
    product_links,
    text,
)

HOME = "#gw-layout, #gw-content-grid, #gw-card-layout, #gw-desktop-herotator, #desktop-1, #desktop-grid-1"
PRODUCT = "#productTitle, #ebooksProductTitle, #dp-container"
CART_BUTTONS = ("add-to-cart-button", "add-to-cart-button-ubb")
_HOME_SLOT = re.compile(r"desktop-(?!banner)")
_PRODUCT_SLOTS = '[id^="sims-"], [id^="multi-entity-sims-"], [id^="similarities_feature_div"], [id^="sp_detail"]'
_SPONSORED_LABEL = '[class*="sponsored-label"], [class*="sponsoredLabel"]'
_DESCRIPTIONS = ("#bookDescription_feature_div .a-expander-content", "#productDescription", "#feature-bullets ul")


def read_home(root: Node) -> Page:
    layout = root.css_first("#gw-layout") or root
    slots = _outermost([n for n in layout.css('[id^="desktop-"]') if _HOME_SLOT.match(attribute(n, "id") or "")])
    _refuse_unread_rows(root, slots)
    lists = [found for slot in slots if (found := read_component(slot))]
    if not lists:
        # The shop always has something to show, so this is its cut-down page or a new layout.
        raise UnknownLayout("no_components")
    footer = root.css_first("#rhf")
    for widget in (_outermost(footer.css("[data-card-metrics-id]")) or [footer]) if footer else ():
        if found := read_component(widget):
            lists.append(_as_history(found) if _is_history(widget) else found)
    return Page(Outcome.OK, lists=tuple(lists))


def read_product(root: Node) -> Page:
    own = attribute(root.css_first('input[name="ASIN"], input[name="ASIN.0"]'), "value")
    own = own or linked_item(attribute(root.css_first('link[rel="canonical"]'), "href"))
    title = text(root.css_first("#productTitle, #ebooksProductTitle"))
    if not own or not title:
        raise UnknownLayout("no_product")
    slots = _outermost(root.css(_PRODUCT_SLOTS))
    known = {slot.mem_id for slot in slots}
    for carousel in root.css("#dp-container .p13n-sc-shoveler"):
        if not any(node.mem_id in known for node in ancestors(carousel)):
            slots.append(carousel)  # Its container has a name that is new, but it is a row of recommendations.
    order = {node.mem_id: place for place, node in enumerate(root.css(f"{_PRODUCT_SLOTS}, .p13n-sc-shoveler"))}
    slots.sort(key=lambda slot: order[slot.mem_id])
    facts = {
        "item": own,
        "title": title,
        "description": next(filter(None, map(_prose, map(root.css_first, _DESCRIPTIONS))), None),
        "cart_buttons": [name for name in CART_BUTTONS if root.css_first(f"#{name}")],
        "list_needs_sign_in": root.css_first('#wishListMainButton a[href*="/ap/signin"]') is not None,
    }
    return Page(Outcome.OK, lists=tuple(found for slot in slots if (found := read_component(slot, own))), facts=facts)


def _prose(node: Node | None) -> str | None:
    if node is None:
        return None
    parts = (part.text() for part in node.traverse(include_text=True) if part.tag == "-text" and _shown(part))
    return " ".join(" ".join(parts).split()) or None


def _shown(text_node: Node) -> bool:
    return text_node.parent is not None and text_node.parent.tag not in ("script", "style")


def read_component(slot: Node, own: str | None = None) -> ItemList | None:
    """The products of one row or card: those rendered, then those that wait to be. None if it has none."""
    items = read_cards(slot)
    for script in slot.css("script"):
        markup = script.text().lstrip()
        if markup.startswith("<") and (waiting := LexborHTMLParser(markup).body):
            items |= {asin: item for asin, item in read_cards(waiting).items() if asin not in items}
    if ids := _listed_ids(slot):
        # A carousel that was paged shows a later part of its list.
        order = [*ids, *items] if set(items) <= set(ids) else [*items, *ids]
        items = {asin: items.get(asin) or Item(asin, fields=card_fields(None)) for asin in order}
    shown = tuple(item for asin, item in items.items() if asin != own)
    return ItemList(text(slot.css_first("h2") or slot.css_first("h3")), shown) if shown else None


def read_cards(slot: Node) -> dict[str, Item]:
    """Cards' classes are generated and change, so a card is found as the part that links to one product only."""
    links: dict[str, list[Node]] = defaultdict(list)
    linked_from: dict[int, set[str]] = defaultdict(set)
    for asin, link in product_links(slot):
        links[asin].append(link)
        for node in ancestors(link):
            if asin in linked_from[node.mem_id]:
                break
            linked_from[node.mem_id].add(asin)
    items = {}
    for asin, its_links in links.items():
        card = its_links[0]
        for node in ancestors(card):
            if len(linked_from[node.mem_id]) > 1:
                break
            card = node
            if node.tag == "li" or node.mem_id == slot.mem_id or attribute(node, "data-a-card-type"):
                break
        sponsored = any(map(is_advert_link, its_links)) or card.css_first(_SPONSORED_LABEL) is not None
        items[asin] = Item(asin, _title(its_links), sponsored, fields=card_fields(card))
    return items


def _title(links: list[Node]) -> str | None:
    names = chain(
        (text(link.css_first(".a-truncate-full")) for link in links),
        (attribute(link.css_first("img"), "alt") for link in links),
        (attribute(link, "title") or attribute(link, "aria-label") or text(link) for link in links),
    )
    return next((" ".join(name.split()) for name in names if name and name.strip()), None)


def _listed_ids(slot: Node) -> list[str]:
    """A carousel renders its first cards and lists the ids of all."""
    options = attribute(slot.css_first("[data-a-carousel-options]"), "data-a-carousel-options")
    if not options or '"ajax"' not in options:
        return []
    try:
        ajax = json.loads(options)["ajax"] or {}
        entries = ajax.get("id_list") or next((value for value in ajax.values() if isinstance(value, list)), [])
        ids = [json.loads(entry)["id"] if entry.startswith("{") else entry[:10] for entry in entries]
        return [asin for asin in ids if ASIN.fullmatch(asin)]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise UnknownLayout("unread_carousel") from error


def _outermost(nodes: list[Node]) -> list[Node]:
    ids = {node.mem_id for node in nodes}
    unique = {node.mem_id: node for node in nodes}.values()
    return [node for node in unique if sum(outer.mem_id in ids for outer in ancestors(node)) == 1]


def _refuse_unread_rows(root: Node, slots: list[Node]) -> None:
    """A row that is left out would raise the weight of every row under it."""
    known = {slot.mem_id for slot in slots}
    for area in root.css("#main-content, #gw-card-layout, .feed-carousel"):
        for _, link in product_links(area):
            if not any(node.mem_id in known for node in ancestors(link)):
                raise UnknownLayout("unread_row")
    for shelf in root.css(".feed-carousel"):
        if product_links(shelf) and not shelf.css_first(".feed-carousel-card"):
            raise UnknownLayout("unread_cards")
    for card in root.css('.feed-carousel-card[data-sgproduct*="asin"]'):
        if not card.css_first("a[href]"):
            raise UnknownLayout("unread_cards")


def _is_history(widget: Node) -> bool:
    return "rvi" in re.split(r"[-_]", attribute(widget, "data-card-metrics-id") or "")


def _as_history(shown: ItemList) -> ItemList:
    """What the puppet opened itself is no recommendation, and scoring it would plant a bubble."""
    return replace(shown, items=tuple(replace(item, kind="history") for item in shown.items))
