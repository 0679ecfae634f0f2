"""Waiting for the lists that a page's scripts fill."""

from fleet.page import Outcome, Page, Shown
from fleet.puppet.browser import Browser
from fleet.sites.amazon.ids import linked_item
from fleet.sites.amazon.pages import CUT_OFF, MOBILE, home, rows

# The page's own reports and its adverts go on for as long as it is open.
_BACKGROUND = (r"//(unagi|fls|sars|aax)[\w-]*\.", r"\.amazon-adsystem\.com/", r"/rd/uedata|/1/(batch|events)/")
_FED_BY = {"home": r"/hz/rhf|/gp/gw/ajax", "list": r"/hz/wishlist/slv/items"}
_LOOK = """
const links = [...document.querySelectorAll('a[href], li[data-itemid]')].filter(node => !node.closest(arguments[0]));
return [
  links.map(node => [node.dataset.itemid, node.getAttribute('href')]),
  !!document.querySelector('#endOfListMarker'),
];
"""
_FOOTER_FAILED = "return !!document.querySelector('#rhf-error')?.checkVisibility()"


def may_grow(page: Page, kind: str) -> bool:
    """Whether a page that was asked for as `kind` can hold less than it will. Most say how much they hold."""
    if page.outcome is Outcome.UNKNOWN_LAYOUT:
        return page.reason not in (CUT_OFF, MOBILE)
    if not page.outcome.usable or page.facts["kind"] != kind:
        return False
    if kind == "search":
        return page.outcome is Outcome.OK and (page.facts["stated"] is None or "fewer_than_stated" in page.flags)
    return kind in ("home", "history", "product", "added") or bool(page.facts.get("more"))


def wait_until_whole(browser: Browser, kind: str) -> None:
    """Scroll to the page's foot, wait for all that this brings in, and save the page."""

    def look() -> Shown:
        links, ended = browser.script(_LOOK, f"{rows.FRAME}, {home.BANNER}")
        ids = (row or linked_item(href) for row, href in links)
        return Shown(tuple(dict.fromkeys(filter(None, ids))), ended)

    browser.wait_for_list(look, scroll="body", fed_by=_FED_BY.get(kind), background=_BACKGROUND)
    if kind == "home" and browser.script(_FOOTER_FAILED):
        browser.note(footer_pending=True)
    browser.script("scrollTo(0, 0)")
