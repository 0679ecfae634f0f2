"""The actions of a study's day."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from fleet.base.settings import Settings
from fleet.base.task import Task
from fleet.page import Page
from fleet.puppet.browser import ActionFailed, Browser
from fleet.sites.amazon import account, results, urls
from fleet.sites.amazon.pages.gates import CHALLENGES, SIGN_IN
from fleet.sites.amazon.pages.product import CART_BUTTONS
from fleet.sites.amazon.reading import KIND_ASKED_FOR
from fleet.sites.amazon.visit import Visit

_CART_BUTTONS = tuple(f"#{name}" for name in CART_BUTTONS)
_LIST_BUTTON = "#add-to-wishlist-button-submit"
_ONE_OFF = "#newAccordionRow_0:not(.a-accordion-active), #newAccordionRow:not(.a-accordion-active)"
_NO_WARRANTY = "#attachSiNoCoverage, #siNoCoverage"
_IN_CART = "#sw-atc-confirmation, #NATC_SMART_WAGON_CONF_MSG_SUCCESS, #attachDisplayAddBaseAlert, #sc-active-cart"
_IN_LIST = "#huc-atwl-header-section"
_STOPPED = ", ".join([SIGN_IN, *CHALLENGES.values(), '#challenge-container, [href*="cs_503"]'])

_OPEN_ITEM = """
const title = document.querySelector('#productTitle, #ebooksProductTitle');
return title && document.querySelector('input[name="ASIN"], input[name="ASIN.0"]')?.value;
"""


def act(browser: Browser, task: Task, settings: Settings) -> None:
    visit = Visit(browser, settings)
    match task.action:
        case "search":
            search(visit, task.args)
        case "home":
            visit.open("/", "home")
        case "open_item":
            visit.open(f"/dp/{task.args['item']}", "product" if task.observation else None)
        case "add_to_cart":
            add_to_cart(visit, task.args["item"], recorded=bool(task.observation))
        case "add_to_list":
            add_to_list(visit, task.args["item"])
        case "view_cart" | "view_list" | "view_history":
            visit.open(urls.VIEWS[task.action], KIND_ASKED_FOR[task.action])
        case "first_visit":
            visit.open("/")
        case "sign_in":
            account.sign_in(visit)
        case "set_location":
            account.set_location(visit)
        case _:
            raise ActionFailed("unknown_action")


def search(visit: Visit, args: Mapping[str, Any]) -> None:
    path = urls.search_path(args["query"], args["sort"], visit.options)
    pages: list[Page] = []
    while True:
        pages.append(visit.open(path, "search"))
        if not results.wants_next(pages, args):
            return
        # The link carries the search's id, which keeps the next page part of the same ranking.
        path = "/s?" + urlsplit(pages[-1].facts["next"]).query


def add_to_cart(visit: Visit, item: str, recorded: bool) -> None:
    browser = visit.browser
    _require_open(visit, item)
    # Where a subscription is chosen by default, the same button would start one.
    if one_off := browser.find(_ONE_OFF):
        browser.click(one_off)
    button = browser.wait_for(*_CART_BUTTONS, timeout_s=2)
    if not button:
        raise ActionFailed("no_cart_button")
    browser.click(button)
    browser.note(clicked=True)
    seen = browser.wait_for(_IN_CART, _STOPPED, _NO_WARRANTY, timeout_s=visit.patience_s)
    if seen == _NO_WARRANTY:
        browser.click(_NO_WARRANTY)
        seen = browser.wait_for(_IN_CART, _STOPPED, timeout_s=visit.patience_s)
    browser.note(confirmed=seen == _IN_CART)
    if recorded:
        browser.until(lambda: browser.script("return document.readyState == 'complete'"), visit.patience_s)
    visit.keep("added" if recorded else None)


def add_to_list(visit: Visit, item: str) -> None:
    browser = visit.browser
    _require_open(visit, item)
    if not browser.wait_for(_LIST_BUTTON, timeout_s=2):
        raise ActionFailed("no_list_button")
    browser.click(_LIST_BUTTON)
    browser.note(clicked=True)
    seen = browser.wait_for(_IN_LIST, _STOPPED, timeout_s=visit.patience_s)
    browser.note(confirmed=seen == _IN_LIST)
    visit.keep()


def _require_open(visit: Visit, item: str) -> None:
    """Loading the page again would give this puppet a visit that the others do not make."""
    if visit.browser.script(_OPEN_ITEM) != item:
        raise ActionFailed("page_lost")
