"""The `[site]` table of an experiment."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from fleet.base.section import Host, Name, Pattern, Section

PLACEHOLDER = re.compile(r"\{(\w+)\}")
OWN_ACTIONS = ("search", "home", "open_item", "browse", "clear_history", "public_address")


def _selector(css: str) -> str:
    try:
        LexborHTMLParser("<p>").css(css)
    except (SelectolaxError, ValueError) as error:
        raise ValueError("not a CSS selector") from error
    return css


def _or_selector(value: Any) -> Any:
    return {"css": value} if isinstance(value, str) else value


Css = Annotated[str, Field(min_length=1), AfterValidator(_selector)]
Url = Annotated[str, Field(pattern=r"^https?://[^/{}]+/")]


class Pick(Section):
    """A value in a page. A plain text stands for its `css`."""

    css: Css | None = None
    """The first element that matches; the card itself unless set."""
    attribute: str | None = None
    """Its attribute; its text unless set."""
    pattern: Pattern | None = None
    """The part of that which the first group, or else the whole pattern, matches."""
    number: Literal["count", "price", "rating"] | None = None
    """Read it as a number, in any language's spelling."""


Picked = Annotated[Pick, BeforeValidator(_or_selector)]


class Lists(Section):
    list: Css
    """Each match is one list."""
    heading: Picked | None = None
    """The list's heading, within the list."""
    item: Css
    """A card, within a list."""
    id: Picked
    """The item's id, within its card."""
    title: Picked | None = None
    """The item's title, within its card."""
    fields: dict[Name, Picked] = {}
    """Further values within a card, such as `price` or `rating`."""
    sponsored: Css | None = None
    """Matches an advert's card, or something in it."""
    empty: Picked | None = None
    """The site's word that there is nothing. Without it, a page with no item is an unknown layout."""
    next: Css | None = None
    """The link to the next page of results."""
    more: Css | None = None
    """The button that adds further cards to the page."""
    loading: Css | None = None
    """What the page shows while cards are on their way."""
    end: Css | None = None
    """What the page shows once there are no more."""
    total: Picked | None = None
    """Where the page says how many results there are."""
    ignore: Css | None = None
    """What looks like a card or a row of items, but is no part of the list."""
    query: Picked | None = None
    """Where the page shows what was searched for."""
    sort: Picked | None = None
    """Where the page shows its order, as a value of `sorts`."""


class HomeLists(Lists):
    length: Annotated[int, Field(ge=1, le=10_000)] = 100
    """The page is scrolled until it ends or shows this many items."""


class Move(Section):
    """One of visit, click, type (with text), scroll and wait."""

    visit: Url | None = None
    """A URL to load."""
    click: Css | None = None
    """CSS for what is clicked."""
    type: Css | None = None
    """CSS for the field into which `text` is typed."""
    text: str | None = None
    """What is typed."""
    scroll: Css | None = None
    """CSS for what is scrolled into view."""
    wait: Css | None = None
    """CSS for what is waited for."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(bool(kind) for kind in (self.visit, self.click, self.type, self.scroll, self.wait)) != 1:
            raise ValueError("a move is one of visit, click, type, scroll and wait")
        if (self.type is None) != (self.text is None):
            raise ValueError("type and text go together")
        return self


class Action(Section):
    moves: Annotated[tuple[Move, ...], Field(min_length=1, max_length=50)]
    """What the puppet does, in order."""
    check: Css
    """What the page shows once the action has worked."""
    request: Pattern | None = None
    """Matches "METHOD URL" of the request that is the action; it is held for lock-step and never repeated."""


class Description(Section):
    name: Name
    """What the report calls the site."""
    hosts: Annotated[tuple[Host, ...], Field(min_length=1)]
    """All that a browser may reach: "name", "name:port" or "*.name"."""
    search_url: Url
    """With {query}, and {sort} for the value of `sorts`."""
    home_url: Url | None = None
    """The address of the home page."""
    item_url: Url | None = None
    """With {item}."""
    sorts: dict[Name, str] = {"featured": ""}
    """Each order's name, and the site's word for it in `search_url`."""
    results: Lists
    """How a page of search results is read."""
    home: HomeLists | None = None
    """How the home page is read."""
    signs: dict[Literal["blocked", "consent", "signed_out", "unavailable", "server_error"], Picked] = {}
    """What marks a page as a wall or the like."""
    forbidden: tuple[Pattern, ...] = ()
    """Requests that must never leave, matched as "METHOD URL"."""
    background: tuple[Pattern, ...] = ()
    """Requests that have nothing to do with any list, and are not waited for."""
    setup: tuple[Name, ...] = ()
    """Actions done once by each new profile. `sign_in` follows them for puppets with an account."""
    actions: dict[Name, Action] = {}
    """Those that are not for setting up can be an arm's activity, done on each item's page."""

    @property
    def activities(self) -> list[str]:
        return [name for name in self.actions if name not in (*self.setup, "sign_in")]

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        urls = {"search_url": self.search_url, "home_url": self.home_url, "item_url": self.item_url}
        fillers = {"search_url": {"query", "sort"}, "home_url": set(), "item_url": {"item"}}
        texts = {key: (url, fillers[key]) for key, url in urls.items() if url}
        for name, action in self.actions.items():
            if name in OWN_ACTIONS:
                raise ValueError(f"actions.{name}: the fleet has an action of this name; choose another")
            if name in self.activities and not action.request:
                raise ValueError(f"actions.{name}.request: an activity needs one, or it could be done twice")
            for number, move in enumerate(action.moves):
                key = f"actions.{name}.moves.{number}"
                known = {"email", "password", "otp"} if name == "sign_in" else set() if name in self.setup else {"item"}
                texts[key] = (move.visit or move.text or "", known)
                urls[key] = move.visit
        for key, (text, known) in texts.items():
            if unknown := set(PLACEHOLDER.findall(text)) - known:
                raise ValueError(f"{key}: nothing fills {{{unknown.pop()}}} here")
        for key, url in urls.items():
            if url and urlsplit(url).netloc.lower() not in map(str.lower, self.hosts):
                raise ValueError(f"{key}: {urlsplit(url).netloc} is not in hosts")
        if "{query}" not in self.search_url or (len(self.sorts) > 1 and "{sort}" not in self.search_url):
            raise ValueError("search_url: needs {query}, and {sort} if there are several sorts")
        if missing := set(self.setup) - set(self.actions):
            raise ValueError(f"setup: there is no action {missing.pop()!r}")
        if bool(self.home) != bool(self.home_url):
            raise ValueError("home and home_url go together")
        return self
