"""What a check found."""

from typing import Literal

from pydantic import BaseModel

Level = Literal["ok", "skipped", "warning", "failed"]


class Finding(BaseModel, frozen=True):
    """Whatever is not ok has `advice`: what to do about it."""

    level: Level
    check: str
    found: str
    advice: str | None = None

    @classmethod
    def of(cls, level: Level, check: str, found: str, advice: str | None = None) -> "Finding":
        return cls(level=level, check=check, found=found, advice=None if level == "ok" else advice)

    def __str__(self) -> str:
        return f"{self.level:8} {self.check}: {self.found}" + (f"\n{'':8} -> {self.advice}" if self.advice else "")


OUTCOME_ADVICE = {
    "empty": "The site says that it has nothing. Check the query or item by hand; a new visitor's feed may be empty.",
    "blocked": "The site refuses this browser or address. Do not start the study; see docs/how-to/going-live.md.",
    "consent": "The consent page was not answered. Look at it with `fleet console`, and mend the site's driver.",
    "signed_out": "The site wants a sign-in, or refused one. Sign in by hand once, to check the account.",
    "unavailable": "The item or video is gone, or will not play here. Replace it in the experiment's list.",
    "server_error": "Try again in a few minutes. If it lasts, take it for a block; see docs/how-to/going-live.md.",
    "unknown_layout": "The site has changed its layout. Mend the parser on the saved page, with `fleet parse`.",
    "wrong_page": "The site showed another query, sort order or item. Check the experiment against the page.",
    "failed": "The action was cut short. Look at the screenshot, and try the selectors in `fleet console`.",
    "skipped": "No item fitted the step's choice. Check `choose` against the list.",
    "missed": "No page came. Check this machine's network, firewall and DNS, and the experiment's [pins].",
}
