"""What stands between a visitor and the shop: walls, error pages, sign-in and the cookie banner."""

import re

from fleet.page import Outcome, Page
from fleet.sites.amazon.pages.markup import Node, attribute, is_hidden, text

CONSENT_BUTTONS = {"accept": "#sp-cc-accept", "reject": "#sp-cc-rejectall-link"}
CONSENT = ", ".join(CONSENT_BUTTONS.values())
REFUSAL = "#auth-error-message-box"
# In this order, since the e-mail and password pages each hold a hidden field of the other kind.
SIGN_IN_STEPS = {
    "otp": "#auth-mfa-otpcode",
    "device_choice": "form#auth-select-device-form",
    "verification": "form#verification-code-form, #cvf-input-code, form#intent-confirmation-form",
    "password": "#ap_password",
    "email": "#ap_email_login, #ap_email",
}
SIGN_IN = ", ".join([*SIGN_IN_STEPS.values(), 'form[name="signIn"]'])
CHALLENGES = {
    "captcha": "#captchacharacters, form.cvf-widget-form-captcha, #auth-captcha-image, #cvf-aamation-challenge-iframe",
    "continue_shopping": 'form[action*="validateCaptcha"]',
}

# Shop pages can hold these marks too (a firewall's script, a link), so they count only on a page with no shop in it.
_SHOP = f"#navbar, #nav-belt, #twotabsearchtextbox, [data-asin], #productTitle, #wishlist-page, {SIGN_IN}"
_BARE_WALLS = (
    (Outcome.BLOCKED, "aws_waf_challenge", '#challenge-container, #captcha-container, script[src*="awswaf.com"]'),
    (Outcome.BLOCKED, "akamai_interstitial", 'meta[http-equiv][content*="bm-verify"]'),
    (Outcome.SERVER_ERROR, "server_error_503", '[href*="cs_503"], [value*="cs_503"], img[src*="500_503"]'),
    (Outcome.UNAVAILABLE, "not_found_404", '[href*="cs_404"], img[src*="/error/"][src*="/title."]'),
)
_TITLES = (
    (Outcome.BLOCKED, "captcha", r"robot check|bot check"),
    (Outcome.BLOCKED, "refused", r"access denied|request could not be satisfied|forbidden|too many requests"),
    (Outcome.SERVER_ERROR, "server_error_503", r"something went wrong|service unavailable|^50\d\b|tut uns leid"),
    (Outcome.UNAVAILABLE, "not_found_404", r"not found|^404\b|nicht gefunden|introuvable|見つかりません"),
)
HOLD = "account_on_hold"
_HOLD_WORDS = re.compile(
    r"account (is |has been )?(temporarily )?(on hold|locked|deactivated|suspended|closed)"
    r"|konto (wurde )?(vorübergehend )?gesperrt|compte (temporairement )?(suspendu|bloqué|en attente)"
    r"|cuenta (temporalmente )?(bloqueada|suspendida|retenida)|account (temporaneamente )?(bloccato|sospeso)"
    r"|conta (temporariamente )?(bloqueada|suspensa)|アカウント.{0,8}(保留|停止|ロック)",
    re.IGNORECASE,
)


def read_wall(root: Node) -> Page | None:
    """By structure, not by wording: "Continue shopping" is on product pages too."""
    # A search for what is absent walks the whole page, however many marks it looks for.
    if root.css_first(", ".join(CHALLENGES.values())):
        return Page(Outcome.BLOCKED, next(reason for reason, mark in CHALLENGES.items() if root.css_first(mark)))
    shop = root.css_first(_SHOP)
    if _on_hold(root, bare=not shop):
        return Page(Outcome.SIGNED_OUT, HOLD)
    if shop:
        return None
    for outcome, reason, mark in _BARE_WALLS:
        if root.css_first(mark):
            return Page(outcome, reason)
    title = (text(root.css_first("title")) or "").lower()
    return next((Page(outcome, reason) for outcome, reason, words in _TITLES if re.search(words, title)), None)


def _on_hold(root: Node, bare: bool) -> bool:
    """The notice is an ordinary alert, so only its words tell. A shop page's other headings hold queries and titles."""
    headings = root.css(f".a-alert-heading, {REFUSAL}" + (", title, h1, h2, h3, h4" if bare else ""))
    return any(_HOLD_WORDS.search(text(heading) or "") and not is_hidden(heading) for heading in headings)


def read_sign_in(root: Node) -> Page:
    step = next((step for step, field in SIGN_IN_STEPS.items() if root.css_first(field)), "unknown_step")
    box = root.css_first(REFUSAL)
    hidden = "hidden" in (attribute(box, "class") or "")
    error = text(box.css_first(".a-alert-content") or box) if box and not hidden else None
    facts = {"signed_in": False, "step": step, "error": error}
    return Page(Outcome.SIGNED_OUT, f"{step}_refused" if error else step, facts=facts)
