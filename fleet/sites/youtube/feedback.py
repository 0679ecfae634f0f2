"""Private feedback, given through a card's menu.

"Report" is in the same menu, so an entry is never taken by its place. The page's data gives the label, in the page's
language, of the entry that has the right icon and sends feedback.
"""

from fleet.base.settings import Settings
from fleet.base.task import Task
from fleet.puppet.browser import ActionFailed, Browser
from fleet.sites.youtube import screen
from fleet.sites.youtube.actions import FEEDBACK
from fleet.sites.youtube.data import decode
from fleet.sites.youtube.profile import FEEDBACK_ANSWERED, HISTORY, visit
from fleet.sites.youtube.replies import feedback_label

PATIENCE_S = 15
_CARDS = ", ".join(screen.CARDS)
_MENU_BUTTON = "yt-lockup-metadata-view-model button, ytd-menu-renderer yt-icon-button#button button"
_ENTRIES = "yt-list-item-view-model, ytd-menu-service-item-renderer"
_CARD = """
const [cards, adverts, video] = arguments;
return [...document.querySelectorAll(cards)].find((card) => card.checkVisibility() && !card.closest(adverts) &&
  new URLSearchParams(card.querySelector('a[href*="/watch?"]')?.search).get("v") === video);
"""
_ENTRY = """
const found = [...document.querySelectorAll(arguments[0])].filter(
  (entry) => entry.checkVisibility() && entry.textContent.trim() === arguments[1]);
return found.length === 1 ? found[0] : null;
"""


def give(browser: Browser, task: Task, settings: Settings) -> None:
    """But for the history, the card must be on the page that is open."""
    from_history = task.action == "remove_from_history"
    if from_history:
        visit(browser, settings, HISTORY)

    def card() -> object:
        return browser.script(_CARD, _CARDS, ", ".join(screen.ADVERTS), task.args["item"])

    if not (found := browser.until(card, PATIENCE_S * from_history)):
        raise ActionFailed("no_card")
    data = decode(browser.script("return JSON.stringify(window.ytInitialData?.contents ?? {})"))
    button = browser.script("return arguments[0].querySelector(arguments[1])", found, _MENU_BUTTON)
    if not (button and (label := feedback_label(data, FEEDBACK[task.action]))):
        raise ActionFailed("no_menu_entry")
    browser.click(button)
    if not (entry := browser.until(lambda: browser.script(_ENTRY, _ENTRIES, label), PATIENCE_S)):
        raise ActionFailed("no_menu_entry")
    browser.script("performance.clearResourceTimings()")
    browser.click(entry)
    # The request may be held for lock-step, and leaving the page would cancel it.
    browser.until(lambda: browser.script(FEEDBACK_ANSWERED), browser.remaining_s - PATIENCE_S)
    browser.note(label=label, card_gone=bool(browser.until(lambda: not card(), 5)))
    if from_history:
        browser.get(HISTORY)
