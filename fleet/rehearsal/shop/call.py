"""One request to the shop, with all that is known of who made it, and the pages that answer it."""

import random
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2
from aiohttp import web
from babel.numbers import format_currency

from fleet.rehearsal.base import Visit
from fleet.rehearsal.shop.bulk import bulk
from fleet.rehearsal.shop.catalogue import Product
from fleet.rehearsal.shop.ranking import Ranking
from fleet.rehearsal.shop.replay import Replay
from fleet.rehearsal.shop.state import Record, Records

YEAR_S = 365 * 86_400
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__ or ""),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
HANDHELD = {"iPad|Tablet": " a-touch a-tablet", "Mobi|Android": " a-touch a-mobile"}
"""The real shop has other layouts for these. Only their mark is copied, so that a rehearsal fails as a study would."""
PLACES = {"94040": "Mountain View", "94041": "Mountain View", "94043": "Mountain View", "10001": "New York"}


@dataclass(frozen=True, slots=True)
class Market:
    currency: str = "USD"
    locale: str = "en_US"
    european: bool = False

    def money(self, amount: float) -> str:
        return _money(amount, self.currency, self.locale)


MARKETS = {
    "uk": Market("GBP", "en_GB", european=True),
    "se": Market("SEK", "sv_SE", european=True),
    "pl": Market("PLN", "pl_PL", european=True),
    "ie": Market("EUR", "en_IE", european=True),
    "be": Market("EUR", "fr_BE", european=True),
    "in": Market("INR", "en_IN"),
    "jp": Market("JPY", "ja_JP"),
} | {ending: Market("EUR", ending, european=True) for ending in ("de", "fr", "es", "it", "nl")}


@dataclass(slots=True)
class Call:
    """`values` holds the URL's parameters, the form's fields and the parts of the path that the route names."""

    host: str
    values: Mapping[str, str]
    visit: Visit
    visitor: Record
    records: Records
    ranking: Ranking
    replay: Replay | None
    rng: random.Random
    user_agent: str = ""
    targeted: Collection[str | None] = ()
    """The accounts that are shown more adverts."""

    @property
    def holder(self) -> Record:
        return self.records.account(self.visitor.account) if self.visitor.account else self.visitor

    def products(self, items: Iterable[str]) -> list[Product]:
        known = self.ranking.catalogue.products
        return [known[item] for item in items if item in known]

    def log(self, **facts: Any) -> None:
        self.visit.entry.update(facts)

    def page(self, template: str, status: int = 200, **values: Any) -> web.Response:
        market = MARKETS.get(self.host.rpartition(".")[2], Market())
        visitor = self.visitor
        common = {
            "host": self.host,
            "money": lambda amount: market.money(self.ranking.price(amount, self.user_agent)),
            "visitor": visitor,
            "place": visitor.postcode and f"{PLACES.get(visitor.postcode, 'Exampleton')} {visitor.postcode}",
            "banner": visitor.consent == "asked" or (market.european and not visitor.consent),
            "in_cart": sum(self.holder.cart.values()),
            "fault": self.visit.fault,
            "query": "",
            "handheld": next((mark for sign, mark in HANDHELD.items() if re.search(sign, self.user_agent)), ""),
        }
        text = TEMPLATES.get_template(f"{template}.html").render(common | values)
        if kilobytes := int(self.ranking.effects.page_kb):
            hidden = bulk(kilobytes, re.findall(r'data-asin="(\w+)"', text), self.rng)
            text = text.replace("</body>", f"<div hidden>{hidden}</div></body>")
        return web.Response(text=text, status=status, content_type="text/html")

    def set_cookie(self, response: web.StreamResponse, name: str, value: str, lasting: bool = True) -> None:
        domain = match[0] if (match := re.search(r"(?<=\.)amazon\.[a-z.]+$", self.host)) else None
        response.set_cookie(name, value, domain=domain, max_age=YEAR_S if lasting else None, secure=True)


def redirect(path: str) -> web.Response:
    return web.Response(status=302, headers={"Location": path})


@cache
def _money(amount: float, currency: str, locale: str) -> str:
    return format_currency(amount, currency, locale=locale)
