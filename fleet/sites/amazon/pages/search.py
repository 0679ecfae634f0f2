"""One page of search results."""

import re
from dataclasses import replace
from typing import Any

from fleet.page import BLANK, Item, ItemList, Outcome, Page, list_flags, without_repeats
from fleet.sites.amazon.ids import ASIN, linked_item
from fleet.sites.amazon.pages.markup import (
    Node,
    UnknownLayout,
    attribute,
    card_fields,
    is_advert_link,
    is_hidden,
    product_links,
    text,
)
from fleet.sites.amazon.urls import SORTS
from fleet.sites.numbers import parse_count

STAND_IN = "stand_in"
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
    r"|sonuç bulunamadı|結果は見つかりませんでした|一致する商品はありませんでした"
    r"|sin resultados|no se han encontrado resultados|žádné výsledky|لا توجد نتائج|कोई परिणाम नहीं"
    r"|没有.{0,40}结果|沒有.{0,40}結果",
    re.IGNORECASE,
)
_BANNER = '[cel_widget_id*="BANNER_MESSAGE"]'
_NOTICES = f'.s-main-slot > *, .s-widget, {_BANNER}, [cel_widget_id*="MESSAGING"], #noResultsTitle'
_NOTHING_MARK = '#noResultsTitle, [class*="messages-no-results"], [data-component-type="s-no-results"]'
_NUMBERS = re.compile(r"\d(?:\d|[.,\s](?=\d{2,3}))*")
_RANGE = re.compile(r"(?<![\d.,])(\d{1,4})\s?[-–〜~]\s?(\d{1,4})(?!\d)")


def read_search(root: Node) -> Page:
    cards = root.css(_CARD)
    if 2 * sum(not ASIN.fullmatch(attribute(card, "data-asin") or "") for card in cards) > len(cards):
        raise UnknownLayout("card_without_id")
    facts = _facts(root)
    linked_titles = any(card.css_first("a h2, h2 a") for card in cards)
    read = [_item(card, linked_titles) for card in cards]
    found = _found_before_notice(root, facts["query"])
    if found is not None:
        read[found:] = [replace(item, kind=STAND_IN) for item in read[found:]]
    shortfall = found is None and (facts["stated"] or 0) > sum(item.ranked for item in read)
    _refuse_unread_results(root, cards, shortfall)
    lists = (ItemList(None, without_repeats(read)),)
    if found is not None and not any(item.ranked for item in read):
        return Page(Outcome.EMPTY, "no_results", lists, facts)
    if read:
        page = Page(Outcome.OK, lists=lists, facts=facts, flags=list_flags(lists[0].items))
        if found is not None:
            return replace(page, facts=facts | {"next": None, "more": False}).flagged("stand_ins")
        if notice := _notice_about(root, facts["query"]):
            page = replace(page, facts=facts | {"notice": notice}).flagged("notice")
        return page.flagged("fewer_than_stated") if shortfall else page
    results = root.css_first(".s-main-slot") or root.css_first("#search")
    if results and _NOTHING_FOUND.search(_words(results, facts["query"])):
        return Page(Outcome.EMPTY, "no_results", lists, facts)
    if results and facts["stated"] == 0:
        return Page(Outcome.EMPTY, "past_last_page", lists, facts)
    raise UnknownLayout("no_result_cards")


def _found_before_notice(root: Node, query: str | None) -> int | None:
    """How many cards stand before the page says that it found nothing, if it does. The rest answer another search."""
    cards = set()
    for node in root.css(f"{_CARD}, {_NOTICES}, {_NOTHING_MARK}"):
        if attribute(node, "data-component-type") == "s-search-result":
            cards.add(node.mem_id)
            continue
        notice = not node.css_first(_CARD) and not product_links(node) and not is_hidden(node)
        if notice and (node.css_first(_NOTHING_MARK) or _NOTHING_FOUND.search(_words(node, query))):
            return len(cards)
    return None


def _notice_about(root: Node, query: str | None) -> str | None:
    """A banner that names the query may say that nothing was found, in words that are not known here."""
    banners = (_words(banner) for banner in root.css(_BANNER))
    return next((words for words in banners if query and query.casefold() in words.casefold()), None)


def _words(node: Node, query: str | None = None) -> str:
    """Without the query, if that could pass for the page's own word."""
    parts = (part for part in node.traverse(include_text=True) if part.tag == "-text" and part.parent)
    words = " ".join(" ".join(p.text() for p in parts if p.parent and p.parent.tag not in ("script", "style")).split())
    return words.replace(query, "") if query and _NOTHING_FOUND.search(query) else words


def _item(card: Node, linked_titles: bool) -> Item:
    """A card that lacks its id or its title keeps its place, and is marked as odd."""
    asin = named = attribute(card, "data-asin") or ""
    if not ASIN.fullmatch(asin):
        linked = {item for item, _ in product_links(card)}
        if len(linked) != 1:
            return Item(BLANK, kind=BLANK, fields=card_fields(None))
        asin = linked.pop()
    # A brand or a badge can be a heading too; the title is the one that is a link.
    title = text(card.css_first("a h2") or card.css_first("h2 a") or (None if linked_titles else card.css_first("h2")))
    links = card.css("a[href]")[:3]
    redirected = (is_advert_link(link) and linked_item(attribute(link, "href")) in (asin, None) for link in links)
    sponsored = _has_class(card, "AdHolder") or card.css_first(_ADVERT) is not None or any(redirected)
    odd = {} if title and named == asin else {"odd": True}
    return Item(asin, title, sponsored, fields=card_fields(card) | odd)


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
        "more": _states_more(root, summary or "", int(shown[2])) if shown and int(shown[1]) <= int(shown[2]) else False,
    }


def _states_more(root: Node, summary: str, last: int) -> bool:
    """The total is often larger than what the site will show; its last page then has a "Next" that is greyed out."""
    numbers = (int(re.sub(r"\D", "", number)) for number in _NUMBERS.findall(_RANGE.sub("/", summary[:200])))
    greyed = root.css_first(".s-pagination-next.s-pagination-disabled, .a-pagination .a-last.a-disabled")
    return any(number > last for number in numbers) and not greyed


def _next_link(root: Node, page: int) -> str | None:
    """Found by its address too: a renamed button would otherwise end every list at its first page."""
    if button := root.css_first("a.s-pagination-next"):
        return attribute(button, "href")
    following = re.compile(rf"/s(/[^?]*)?\?(.*&)?page={page + 1}(&|$)")
    links = (attribute(link, "href") or "" for link in root.css('a[href*="page="]'))
    return next((link for link in links if following.search(link)), None)
