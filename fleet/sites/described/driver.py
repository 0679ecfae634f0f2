"""What a puppet does on a described site."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING
from urllib.parse import quote, urljoin, urlsplit

import pyotp

from fleet.base.task import Task
from fleet.page import Page, Shown
from fleet.sites.described.model import PLACEHOLDER, Description, Lists, Move
from fleet.sites.described.parse import glance, parse
from fleet.sites.described.picks import selector

if TYPE_CHECKING:
    from fleet.puppet.browser import Browser

WAIT_S = 15
MAX_PAGES = 20

# Differs from one document to the next, and is null for one that the site did not serve well.
SOUND_DOCUMENT = """
const status = performance.getEntriesByType("navigation")[0]?.responseStatus;
return document.documentURI.startsWith("http") && !(status >= 400) ? performance.timeOrigin : null;
"""


class Driver:
    def __init__(self, site: Description) -> None:
        self._site = site
        self._untouched: tuple[str, float] | None = None
        """The item, and the document, that the last task opened."""

    def act(self, browser: "Browser", task: Task, consent: str) -> None:
        site, untouched, self._untouched = self._site, self._untouched, None
        if task.action == "search":
            self._search(browser, task)
            return
        if task.action == "home" and site.home_url:
            _visit(browser, site.home_url)
        elif task.action == "open_item":
            self._open(browser, task.args["item"])
            document = browser.script(SOUND_DOCUMENT)
            self._untouched = document and (task.args["item"], document)
        else:
            action = site.actions[task.action]
            moves = [move for move in action.moves if move.consent in (None, consent)]
            if site.is_on_item(task.action):
                if untouched != (task.args["item"], browser.script(SOUND_DOCUMENT)):
                    self._open(browser, task.args["item"])
            elif not (moves and moves[0].visit) and not browser.script(SOUND_DOCUMENT):
                browser.get(site.home_url or urljoin(site.search_url, "/"))
            if not _perform(browser, moves, action.check, task, may_be_done=task.action not in site.activities):
                return
        if shape := site.shape_read_by(task):
            self._await(browser, shape, shape.wanted(task), set())

    def _open(self, browser: "Browser", item: str) -> None:
        _visit(browser, address(self._site.item_url or "", {"item": item}, keep="/"))

    def _search(self, browser: "Browser", task: Task) -> None:
        site, top = self._site, task.args["top"]
        url = address(site.search_url, {"query": task.args["query"], "sort": site.sorts[task.args["sort"]]})
        seen: set[str] = set()
        for _ in range(MAX_PAGES):
            _visit(browser, url)
            page = self._await(browser, site.results, top - len(seen), seen)
            found = {item.id for item in page.ranked}
            repeats = found and found <= seen
            seen |= found
            if not page.lists or repeats or len(seen) >= top or page.facts["next"] in (None, "", "#"):
                return
            url = urljoin(browser.url, page.facts["next"])
            if urlsplit(url).scheme not in ("http", "https"):
                return

    def _await(self, browser: "Browser", shape: Lists, wanted: int, seen: set[str]) -> Page:
        def look() -> Shown:
            ids = glance(self._site, browser.html(), shape)
            if ids is None:
                return Shown(ended=True)
            new = tuple(each for each in ids if each not in seen)
            # An endless feed always has a spinner at its foot.
            loading = len(new) < wanted and shape.loading and browser.find(shape.loading)
            return Shown(new, bool(shape.end and browser.find(shape.end)), bool(loading))

        cards = f":is({shape.list}) :is({shape.item})"
        browser.wait_for_list(look, wanted, scroll=cards, more=shape.more, background=self._site.background)
        return parse(self._site, browser.documents[-1], [shape], wanted, seen)


def _visit(browser: "Browser", url: str) -> None:
    """Notes where it led, so that the reader can find the page's own response among the rest."""
    browser.get(url)
    browser.note(visited=[*browser.notes.get("visited", ()), browser.url.partition("#")[0]])


def _perform(browser: "Browser", moves: Sequence[Move], check: str, task: Task, *, may_be_done: bool) -> bool:
    """Whether the page then shows what `check` asks for."""
    from fleet.puppet.browser import ActionFailed

    check = selector(check, task.args)
    for move in moves:
        css = selector(move.css or "", task.args)
        if css and not browser.wait_for(css, timeout_s=WAIT_S):
            # Only now, since a check may also hold while a banner still waits for its click.
            if may_be_done and browser.find(check):
                browser.note(already_done=True)
                return True
            raise ActionFailed(f"not_found: {move.css}")
        _move(browser, move, css, task)
    return bool(browser.wait_for(check, timeout_s=WAIT_S))


def _move(browser: "Browser", move: Move, css: str, task: Task) -> None:
    secret = browser.secrets.get("otp_secret")
    values = {**task.args, **browser.secrets, "otp": pyotp.TOTP(secret).now() if secret else ""}
    if move.visit:
        browser.get(address(move.visit, values, keep="/"))
    elif move.click:
        browser.click(css)
    elif move.type:
        browser.type(css, PLACEHOLDER.sub(lambda name: values.get(name[1], ""), move.text or ""))
    elif move.scroll:
        browser.script("arguments[0].scrollIntoView()", browser.find(css))


def address(template: str, values: Mapping[str, str], keep: str = "") -> str:
    return PLACEHOLDER.sub(lambda name: quote(values[name[1]], safe=keep), template)
