"""Loading the home feed or a search's results, and scrolling until there are enough."""

from fleet.base.settings import Settings
from fleet.base.task import Task
from fleet.page import Shown
from fleet.puppet.browser import Browser
from fleet.sites.youtube import screen
from fleet.sites.youtube.ids import ORIGIN
from fleet.sites.youtube.profile import visit
from fleet.sites.youtube.scope import MORE_OF_FEED
from fleet.sites.youtube.search_options import search_url

_CSS = {
    "list": ", ".join(css for _, css in screen.LISTS),
    "card": ", ".join(screen.CARDS),
    "unranked": ", ".join((*screen.ADVERTS, "[hidden]", "[is-dismissed]")),
    "shelf": ", ".join(screen.SHELVES),
    "noVideo": f"{screen.COLLECTION}, {screen.DISMISSAL}",
    "more": screen.MORE,
}
# Whether the list was complete is judged afterwards, from the replies.
_LOOK = """
const css = arguments[0], list = [...document.querySelectorAll(css.list)].find((each) => !each.closest("[hidden]"));
// An error page or a wall has no application that could still bring a list.
if (!list) return {ids: [], ended: !document.querySelector("ytd-app"), loading: !!document.querySelector("ytd-app")};
const shows = (card, part) => [...card.querySelectorAll(part)].some((each) => !each.closest("[hidden]"));
const cards = [...list.querySelectorAll(css.card)].filter(
  (card) => !card.closest(css.unranked) && !shows(card, css.noVideo) && card.querySelector('a[href*="/watch?"]'));
const loose = cards.filter((card) => !card.closest(css.shelf));
const ids = (loose.length ? loose : cards).map(
  (card) => new URLSearchParams(card.querySelector('a[href*="/watch?"]').search).get("v") ?? "");
const drawn = Boolean(list.innerText.trim());
return {ids: [...new Set(ids)], ended: drawn && !shows(list, css.more), loading: !drawn};
"""
_BACKGROUND = (r"^(?!POST \S+/youtubei/v1/(browse|search)\b)",)
"""Previews, adverts and reports never rest, and none of them brings a card."""


def load(browser: Browser, task: Task, settings: Settings) -> None:
    def look() -> Shown:
        seen = browser.script(_LOOK, _CSS)
        return Shown(tuple(seen["ids"]), seen["ended"], seen["loading"])

    visit(browser, settings, search_url(task.args) if task.action == "search" else ORIGIN + "/")
    cards, fed_by = f":is({_CSS['list']}) :is({_CSS['card']})", f"^POST {MORE_OF_FEED.pattern}"
    browser.wait_for_list(look, task.args["top"], scroll=cards, fed_by=fed_by, background=_BACKGROUND)
