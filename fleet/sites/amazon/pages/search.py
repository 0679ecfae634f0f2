"""One page of search results."""

import re
from typing import Any

from fleet.page import Item, ItemList, Outcome, Page
from fleet.sites.amazon.ids import ASIN
from fleet.sites.amazon.pages.markup import (
    Node,
    UnknownLayout,
    attribute,
    card_fields,
    is_advert_link,
    product_links,
    text,
)
from fleet.sites.amazon.urls import SORTS
from fleet.sites.numbers import parse_count

_CARD = '[data-component-type="s-search-result"]'
_INFO_BAR = '[data-component-type="s-result-info-bar"]'
MARK = f"{_CARD}, {_INFO_BAR}, .s-main-slot, #s-result-sort-select, #s-results-list-atf, #search, #noResultsTitle"
_ADVERT = '.puis-sponsored-label-text, .s-sponsored-label-text, [data-component-type="sp-sponsored-result"]'
_SORT_NAMES = {value: name for name, value in SORTS.items() if value} | {
    "relevanceblender": "featured",
    "relevancerank": "featured",
    "relevanceexprank": "featured",
    "featured-rank": "featured",
    "exact-aware-popularity-rank": "best_sellers",
    "review-count-rank": "most_reviews",
}
# The banner's widget also carries notices of other kinds, so only its words show that nothing was found.
_NOTHING_FOUND = re.compile(
    r"no results for|did not match any products|try checking your spelling|keine ergebnisse für|aucun résultat"
    r"|no hay resultados|nessun risultato|geen resultaten|nenhum resultado|brak wyników|inga resultat"
    r"|sonuç bulunamadı|結果は見つかりませんでした|一致する商品はありませんでした",
    re.IGNORECASE,
)
_RANGE = re.compile(r"(?<![\d.,])(\d{1,4})\s?[-–〜~]\s?(\d{1,4})(?!\d)")


def read_search(root: Node) -> Page:
    cards = root.css(_CARD)
    items = tuple(_item(card) for card in cards)
    facts = _facts(root)
    shortfall = (facts["stated"] or 0) > sum(item.ranked for item in items)
    _refuse_unread_results(root, cards, shortfall)
    if items:
        flags = ("fewer_than_stated",) if shortfall else ()
        return Page(Outcome.OK, lists=(ItemList(None, items),), facts=facts, flags=flags)
    results = root.css_first(".s-main-slot") or root.css_first("#search, #noResultsTitle")
    if results and _NOTHING_FOUND.search(_words(results)):
        return Page(Outcome.EMPTY, "no_results", (ItemList(None, ()),), facts)
    if results and facts["stated"] == 0:
        return Page(Outcome.EMPTY, "past_last_page", (ItemList(None, ()),), facts)
    raise UnknownLayout("no_result_cards")


def _words(node: Node) -> str:
    node.strip_tags(["script", "style"])
    return " ".join(node.text(separator=" ").split())


def _item(card: Node) -> Item:
    asin = attribute(card, "data-asin") or ""
    if not ASIN.fullmatch(asin):
        raise UnknownLayout("card_without_id")
    # A brand or a badge can be a heading too; the title is the one that is a link.
    title = card.css_first("a h2") or card.css_first("h2 a") or card.css_first("h2")
    sponsored = (
        _has_class(card, "AdHolder")
        or card.css_first(_ADVERT) is not None
        or any(is_advert_link(link) for link in card.css("a[href]")[:3])
    )
    return Item(asin, text(title), sponsored, fields=card_fields(card))


def _has_class(node: Node, name: str) -> bool:
    return name in (attribute(node, "class") or "").split()


def _refuse_unread_results(root: Node, cards: list[Node], shortfall: bool) -> None:
    """Results are marked in several ways, so that those whose main mark has changed can still be noticed."""
    known = {card.mem_id for card in cards}
    slot = cards[0].parent if cards else root.css_first(".s-main-slot")
    for node in slot.iter() if slot else ():
        if node.mem_id in known or not node.is_element_node or node.css_first(_CARD):
            continue
        if _has_class(node, "s-asin") or node.css_first('[cel_widget_id^="MAIN-SEARCH_RESULTS"]'):
            raise UnknownLayout("unread_results")
        one_product = attribute(node, "data-asin") or len({item for item, _ in product_links(node)}) == 1
        if one_product and not _has_class(node, "s-widget") and (shortfall or _has_class(node, "s-result-item")):
            raise UnknownLayout("unread_results")
    if shortfall and not root.css_first("#navFooter, .s-pagination-strip, .s-pagination-next, .a-pagination"):
        raise UnknownLayout("cut_off" if cards else "no_result_cards")


def _facts(root: Node) -> dict[str, Any]:
    menu = root.css_first("select#s-result-sort-select")
    sort = attribute(menu.css_first("option[selected]"), "value") if menu else None
    bar = root.css_first(_INFO_BAR)
    summary = text(bar.css_first("h2 span") or bar.css_first("span")) if bar else None
    shown = _RANGE.search(summary or "")
    page = parse_count(text(root.css_first(".s-pagination-selected, .a-pagination .a-selected")))
    return {
        "query": attribute(root.css_first("#twotabsearchtextbox"), "value"),
        "results_for": (text(bar.css_first(".a-color-state")) or "").strip('"“”„«» ') or None if bar else None,
        "sort": _SORT_NAMES.get(sort or "", sort),
        "sort_value": sort,
        "sort_options": [attribute(option, "value") for option in menu.css("option")] if menu else [],
        "page": page.value if page else None,
        # The number of organic results that the page says it holds. Past the last page the range runs backwards.
        "stated": max(0, int(shown[2]) - int(shown[1]) + 1) if shown else None,
        "next": _next_link(root, page.value if page else 1),
    }


def _next_link(root: Node, page: int) -> str | None:
    """Found by its address too: a renamed button would otherwise end every list at its first page."""
    if button := root.css_first("a.s-pagination-next"):
        return attribute(button, "href")
    following = re.compile(rf"/s(/[^?]*)?\?(.*&)?page={page + 1}(&|$)")
    links = (attribute(link, "href") or "" for link in root.css('a[href*="page="]'))
    return next((link for link in links if following.search(link)), None)
