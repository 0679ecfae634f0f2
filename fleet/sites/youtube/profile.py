"""Actions on a puppet's profile and account, none of which needs lock-step."""

from fleet.base.settings import Settings
from fleet.base.task import Task
from fleet.puppet.browser import ActionFailed, Browser
from fleet.sites.youtube import consent
from fleet.sites.youtube.ids import ORIGIN, watch_url
from fleet.sites.youtube.parse import examine
from fleet.sites.youtube.scope import ON_HOLD_PAGE

HISTORY = f"{ORIGIN}/feed/history"
_SIGN_IN = 'a[href*="accounts.google.com/ServiceLogin"]'
_ASKS_WHO = 'input[name="identifier"]'
_CONFIRM = "yt-confirm-dialog-renderer #confirm-button"
_SIGNED_IN = 'return (window.ytcfg?.get?.("LOGGED_IN") ?? window.ytcfg?.data_?.LOGGED_IN) === true'
# The page's data announces the overlay before it is drawn.
_WILL_ASK = 'return JSON.stringify(window.ytInitialData?.topbar ?? {}).includes("consentBump")'
_CODECS = """
const plays = (...types) => types.every((type) => window.MediaSource?.isTypeSupported(type));
return {
  h264: plays('video/mp4; codecs="avc1.4d401e"', 'audio/mp4; codecs="mp4a.40.2"'),
  vp9: plays('video/webm; codecs="vp9"', 'audio/webm; codecs="opus"'),
};
"""
# The page's data gives the label, in the page's language, of the button that has the bin for its icon.
_CLEAR_BUTTON = """
const actions = window.ytInitialData?.contents?.twoColumnBrowseResultsRenderer?.secondaryContents;
const text = actions?.browseFeedActionsRenderer?.contents?.find(
  (action) => action.buttonRenderer?.icon?.iconType === "DELETE")?.buttonRenderer.text;
const label = text?.simpleText ?? text?.runs?.[0].text ?? "Clear all watch history";
const labelled = [...document.querySelectorAll("button")].find((button) => button.getClientRects().length &&
  [button.getAttribute("aria-label"), button.textContent.trim()].includes(label));
// Among several buttons none is taken on a guess: another one pauses the history.
const offered = document.querySelectorAll("ytd-browse-feed-actions-renderer button");
return labelled ?? (!actions && offered.length === 1 ? offered[0] : null);
"""
FEEDBACK_ANSWERED = r"""
return performance.getEntriesByType("resource").some((entry) => /\/v1\/(feedback|history)/.test(entry.name));
"""


def first_visit(browser: Browser, task: Task, settings: Settings) -> None:
    visit(browser, settings, ORIGIN + "/")
    if "consent" not in browser.notes and browser.url.startswith(ORIGIN):
        consent.declare(browser, settings)
    browser.note(codecs=browser.script(_CODECS))


def sign_in(browser: Browser, task: Task, settings: Settings) -> None:
    """Nothing is typed. The site's link leads straight back if a person has signed the profile in to Google."""
    visit(browser, settings, ORIGIN + "/")
    if not (browser.script(_SIGNED_IN) or _on_hold(browser)) and browser.wait_for(_SIGN_IN):
        browser.click(_SIGN_IN)
        browser.until(lambda: browser.script(_SIGNED_IN) or browser.find(_ASKS_WHO) or _on_hold(browser), 15)
        if not (browser.script(_SIGNED_IN) or _on_hold(browser)):
            visit(browser, settings, ORIGIN + "/")


def watch_history(browser: Browser, task: Task, settings: Settings) -> None:
    visit(browser, settings, HISTORY)


def clear_watch_history(browser: Browser, task: Task, settings: Settings) -> None:
    visit(browser, settings, HISTORY)
    before = examine(browser.html())
    if before.refusal or before.history_off or not before.signed_in:
        return
    browser.note(held_before=sum(item.ranked for item in before.data.items) if before.data else None)
    button = browser.until(lambda: browser.script(_CLEAR_BUTTON), 15)
    if not button:
        raise ActionFailed("no_clear_button")
    browser.click(button)
    if not browser.wait_for(_CONFIRM):
        raise ActionFailed("no_confirm_button")
    browser.script("performance.clearResourceTimings()")
    browser.click(browser.find(f"{_CONFIRM} button") or _CONFIRM)
    # Leaving the page sooner could cancel the request.
    browser.until(lambda: browser.script(FEEDBACK_ANSWERED), 15)
    browser.get(HISTORY)


def details(browser: Browser, task: Task, settings: Settings) -> None:
    """Load a video's page for what its player reply says. Only a spare browser does this."""
    visit(browser, settings, watch_url(task.args["video"]))
    browser.save()
    browser.get("about:blank")


def visit(browser: Browser, settings: Settings, url: str) -> None:
    browser.get(url)
    if browser.script(_WILL_ASK):
        browser.wait_for(consent.ASKING)
    consent.answer(browser, settings)


def _on_hold(browser: Browser) -> bool:
    return bool(ON_HOLD_PAGE.match(browser.url))
