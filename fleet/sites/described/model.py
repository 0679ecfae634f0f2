"""The `[site]` table of an experiment."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from fleet.base.section import Host, Name, Pattern, Section
from fleet.base.task import Task

PLACEHOLDER = re.compile(r"\{(\w+)\}")
OWN_ACTIONS = ("search", "home", "open_item", "browse", "clear_history", "public_address")
SECRETS = frozenset({"email", "password", "otp"})
_NO_ARGUMENTS = SECRETS | {
    *("do", "record", "choose", "only", "wait", "every", "from_day", "to_day", "steps"),
    *("top", "cap", "watch", "width", "candidates", "variables", "viewed", "as_in", "otp_secret"),
}
"""Keys that mean something else in a step or a task."""


def _selector(css: str) -> str:
    try:
        LexborHTMLParser("<p>").css(PLACEHOLDER.sub("x", css))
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
    """Read it as a number, in any language's spelling. The sign beside a price becomes the field `currency`."""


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
    """The page is scrolled until it ends or shows this many items, or the step's `top` if that is more."""

    def wanted(self, task: Task) -> int:
        return max(self.length, int(task.args.get("top", 0)))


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
    consent: Literal["accept", "reject"] | None = None
    """Only puppets whose setting `consent` is this make the move."""

    @property
    def css(self) -> str | None:
        return self.click or self.type or self.scroll or self.wait

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(bool(kind) for kind in (self.visit, self.click, self.type, self.scroll, self.wait)) != 1:
            raise ValueError("a move is one of visit, click, type, scroll and wait")
        if (self.type is None) != (self.text is None):
            raise ValueError("type and text go together")
        return self


class Action(Section):
    """Each "{name}" in its moves or its check is an argument, which a step gives."""

    does: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """What completes "Each puppet ..." in the report's methods, such as "adds {item} to its basket"."""
    moves: Annotated[tuple[Move, ...], Field(min_length=1, max_length=50)]
    """What the puppet does, in order."""
    check: Css
    """What the page shows once the action has worked."""
    request: Pattern | None = None
    """Matches "METHOD URL" of the request that is the action; it is held for lock-step and never repeated."""
    on_item: bool = True
    """It is done on an item's page, which is opened first. If false, it starts wherever the puppet is."""
    lists: HomeLists | None = None
    """How the page that it leads to is read. With this, a step can record it."""
    confirmed_by: Name | None = None
    """Another action, whose `lists` hold the item once this one has worked, such as a look at the basket."""

    @property
    def placeholders(self) -> set[str]:
        texts = (text or "" for move in self.moves for text in (move.visit, move.text, move.css))
        return {name for text in (self.check, *texts) for name in PLACEHOLDER.findall(text)}

    @property
    def uses_consent(self) -> bool:
        return any(move.consent for move in self.moves)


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
    item_page: HomeLists | None = None
    """How the lists on an item's page are read. With this, `open_item` can be recorded."""
    signs: dict[Literal["blocked", "consent", "signed_out", "unavailable", "server_error"], Picked] = {}
    """What marks a page as a wall or the like."""
    forbidden: tuple[Pattern, ...] = ()
    """Requests that must never leave, matched as "METHOD URL"."""
    background: tuple[Pattern, ...] = ()
    """Requests that have nothing to do with any list, and are not waited for."""
    setup: tuple[Name, ...] = ()
    """Actions done once by each new profile. `sign_in` follows them for puppets with an account."""
    actions: dict[Name, Action] = {}
    """Those that are not for setting up can be steps of a phase, or an arm's activity."""

    @property
    def activities(self) -> list[str]:
        return [name for name in self.actions if name not in (*self.setup, "sign_in")]

    @property
    def shapes(self) -> list[Lists]:
        every = (self.results, self.home, self.item_page, *(action.lists for action in self.actions.values()))
        return [shape for shape in every if shape]

    def is_on_item(self, name: str) -> bool:
        return bool(self.item_url) and name in self.activities and self.actions[name].on_item

    def shape_read_by(self, task: Task) -> HomeLists | None:
        """Of a task other than a search. A page that is only passed through need not show any list."""
        if task.action == "home":
            return self.home
        checks = {action.confirmed_by for action in self.actions.values()}
        if not task.observation and task.action not in checks:
            return None
        return action.lists if (action := self.actions.get(task.action)) else self.item_page

    def _check_action(self, name: str, action: Action) -> None:
        if name in OWN_ACTIONS:
            raise ValueError(f"actions.{name}: the fleet has an action of this name; choose another")
        if name not in self.activities:
            unfilled = action.placeholders - (SECRETS if name == "sign_in" else set())
        elif not action.request:
            raise ValueError(f"actions.{name}.request: an activity needs one, or it could be done twice")
        else:
            unfilled = action.placeholders & _NO_ARGUMENTS
        in_selectors = (PLACEHOLDER.findall(css or "") for css in (action.check, *(move.css for move in action.moves)))
        if unfilled := unfilled | {each for names in in_selectors for each in names if each in SECRETS}:
            raise ValueError(f"actions.{name}: nothing fills {{{min(unfilled)}}} here")
        if action.confirmed_by is None:
            return
        check = self.actions.get(action.confirmed_by) if action.confirmed_by in self.activities else None
        if not (check and check.lists) or check.placeholders or self.is_on_item(action.confirmed_by):
            raise ValueError(f"actions.{name}.confirmed_by: name an action with lists, on_item = false and no argument")
        if not self.is_on_item(name):
            raise ValueError(f"actions.{name}.confirmed_by: only an action on an item's page can be confirmed")

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        urls = {"search_url": self.search_url, "home_url": self.home_url, "item_url": self.item_url}
        fillers = {"search_url": {"query", "sort"}, "home_url": set(), "item_url": {"item"}}
        texts = {key: (url, fillers[key]) for key, url in urls.items() if url}
        for name, action in self.actions.items():
            self._check_action(name, action)
            urls |= {f"actions.{name}.moves.{number}": move.visit for number, move in enumerate(action.moves)}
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
        if self.item_page and not self.item_url:
            raise ValueError("item_page: needs item_url")
        return self
