"""The declared choice about cookies. Buttons are told apart by place and value, as their labels are localised."""

import time

from fleet.base.settings import Settings
from fleet.puppet.browser import ActionFailed, Browser
from fleet.sites.youtube.screen import CONSENT_BUTTONS

_FORM = 'form[action*="//consent."][method="post" i]'
_SUBMIT = ':is(button, input[type="submit"])'
ASKING = f"{_FORM} {_SUBMIT}, {CONSENT_BUTTONS}"

# `set_eom` asks for essential cookies only. The page's oldest form lacks it, and can only accept.
_REJECTS = 'input[name="set_eom"][value="true"]'
_ON_PAGE = {"accept": f"{_FORM}:not(:has({_REJECTS})) {_SUBMIT}", "reject": f"{_FORM}:has({_REJECTS}) {_SUBMIT}"}
_IN_OVERLAY = {"reject": 0, "accept": 1}
_COOKIE = {"accept": "CAI", "reject": "CAE="}
_COOKIE_LIFE_S = 390 * 86_400
_ANSWERED = """
const asking = [...document.querySelectorAll(arguments[0])].some((button) => button.getClientRects().length);
return document.readyState === "complete" && !asking ? performance.timeOrigin : null;
"""


def answer(browser: Browser, settings: Settings) -> bool:
    """Answer the page or the overlay, if either asks."""
    if not browser.find(ASKING):
        return False
    if browser.find(CONSENT_BUTTONS):
        form = "overlay"
        buttons = browser.script("return [...document.querySelectorAll(arguments[0])]", CONSENT_BUTTONS)
        button = buttons[_IN_OVERLAY[settings.consent]] if len(buttons) > 1 else None
    else:
        form, button = "page", browser.find(_ON_PAGE[settings.consent])
    if button is None:
        raise ActionFailed(f"no_{settings.consent}_button")
    asked_in = browser.script("return performance.timeOrigin")
    browser.click(button)
    # The overlay closes first and, as a rule, reloads the page only then.
    reloaded = browser.until(lambda: browser.script(_ANSWERED, ASKING) not in (None, asked_in), 10)
    if not (reloaded or browser.until(lambda: browser.script(_ANSWERED, ASKING), 30)):
        raise ActionFailed("consent_not_taken")
    browser.note(consent=settings.consent, consent_by=form)
    return True


def declare(browser: Browser, settings: Settings) -> None:
    """Store the choice for a puppet that was not asked, so that it does not differ from those that were."""
    stored = browser.driver.get_cookie("SOCS")
    if not stored or not stored["value"].startswith(_COOKIE[settings.consent][:3]):
        cookie = {"name": "SOCS", "value": _COOKIE[settings.consent], "domain": ".youtube.com", "secure": True}
        browser.driver.add_cookie(cookie | {"expiry": int(time.time()) + _COOKIE_LIFE_S})
    browser.note(consent=settings.consent, consent_by="cookie")
