"""The results of the actions that are not watches."""

from dataclasses import asdict

from fleet.base.settings import Settings
from fleet.base.task import Task
from fleet.page import ItemList, Outcome, Page
from fleet.sites.base import Evidence
from fleet.sites.youtube.items import unknown_in
from fleet.sites.youtube.parse import ON_HOLD, Reading, examine
from fleet.sites.youtube.scope import ON_HOLD_PAGE


def read_profile(task: Task, settings: Settings, evidence: Evidence) -> Page:
    if not evidence.documents:
        return Page(Outcome.MISSED, "no_page")
    reading, facts = examine(evidence.documents[-1]), dict(evidence.notes)
    if task.action == "details":
        return _details(task.args["video"], reading)
    on_hold = any(ON_HOLD_PAGE.match(response.url) for response in evidence.responses)
    if refusal := (ON_HOLD if on_hold else reading.refusal):
        return Page(refusal.outcome, refusal.reason, facts=facts)
    if reading.signed_in is None:
        return Page(Outcome.UNKNOWN_LAYOUT, "the page does not say who is signed in", facts=facts)
    facts["signed_in"] = reading.signed_in
    # Refusing cookies turns a signed-out history off, and a choice that was only stored came after this page.
    accepted = not settings.signed_in and settings.consent == "accept" and facts.get("consent_by") != "cookie"
    if reading.history_off and (reading.signed_in or accepted):
        return Page(Outcome.BLOCKED, "history_off", facts=facts)
    if task.action == "first_visit":
        codecs = facts.get("codecs", {})
        if not any(codecs.values()):
            return Page(Outcome.FAILED, "no_codec" if codecs else "interrupted", facts=facts)
        return Page(Outcome.OK, facts=facts, flags=tuple(f"no_{name}" for name, plays in codecs.items() if not plays))
    if not reading.signed_in:
        return Page(Outcome.SIGNED_OUT, "signed_out", facts=facts)
    if task.action == "sign_in":
        return Page(Outcome.OK, facts=facts)
    listing = reading.data or reading.screen
    doubt = reading.unreadable or unknown_in(listing.items if listing else ())
    if doubt or not listing:
        return Page(Outcome.UNKNOWN_LAYOUT, doubt, facts=facts)
    held = tuple(item for item in listing.items if item.ranked or item.kind == "short")
    lists = (ItemList("Watch history", held),)
    if task.action == "watch_history":
        return Page(Outcome.OK if held else Outcome.EMPTY, None, lists, facts)
    return Page(Outcome.FAILED, "history_not_cleared", lists, facts) if held else Page(Outcome.OK, None, lists, facts)


def _details(video: str, reading: Reading) -> Page:
    player, refusal = reading.player, reading.refusal
    # A video that is closed to this visitor, by age or by country, is still described.
    if player and player.video == video and (not refusal or refusal.outcome is Outcome.UNAVAILABLE):
        wanted = ("title", "description", "views", "channel_id")
        return Page(Outcome.OK, facts={name: value for name, value in asdict(player).items() if name in wanted})
    if refusal:
        return Page(refusal.outcome, refusal.reason)
    return Page(Outcome.UNKNOWN_LAYOUT, reading.unreadable or "the page has no player reply for the video")
