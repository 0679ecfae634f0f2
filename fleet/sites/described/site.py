"""A description, as a site that the fleet can drive."""

import re
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from fleet.base.settings import Settings
from fleet.base.task import Task
from fleet.page import Page
from fleet.sites.actions import Action
from fleet.sites.base import Evidence, KeyRequest, Scope, Site
from fleet.sites.described.actions import actions_of, activities_of
from fleet.sites.described.driver import Driver, address
from fleet.sites.described.model import PLACEHOLDER, Description
from fleet.sites.described.parse import parse
from fleet.sites.described.picks import price_among
from fleet.sites.described.read import read

if TYPE_CHECKING:
    from fleet.puppet.browser import Browser


class DescribedSite(Site):
    def __init__(self, description: Description) -> None:
        self._site, self._driver = description, Driver(description)
        self.name, self.sorts = description.name, tuple(description.sorts)
        self.has_home = description.home is not None
        self.signs_in_itself = "sign_in" in description.actions
        self.activities, self._actions = activities_of(description), actions_of(description)
        set_up = (action for name, action in description.actions.items() if name not in description.activities)
        self.settings = ("consent",) * any(action.uses_consent for action in set_up)
        picks = [shape.fields for shape in description.shapes]
        names = [name for each in picks for name in each] + ["currency"] * any(map(price_among, picks))
        self.item_fields = tuple(dict.fromkeys(names)) or ("title",)  # With none, a rule could name any field.

    @property
    def actions(self) -> dict[str, Action]:
        return self._actions

    def scope(self, settings: Settings) -> Scope:
        first = urlsplit(self._site.search_url).netloc
        wildcards = tuple(host for host in self._site.hosts if host.startswith("*."))
        hosts = tuple(dict.fromkeys((first, *(host for host in self._site.hosts if host not in wildcards))))
        # No list of a site's sign-in routes can be trusted to be whole, so no form that a puppet sends is stored.
        return Scope(hosts, wildcards, self._site.forbidden, private=("^(POST|PUT|PATCH) ",) * settings.signed_in)

    def start_url(self, settings: Settings) -> str:
        return self._site.home_url or urljoin(self._site.search_url, "/")

    def item_url(self, item: str, settings: Settings) -> str | None:
        return self._site.item_url and address(self._site.item_url, {"item": item}, keep="/")

    def setup(self, settings: Settings) -> tuple[str, ...]:
        return self._site.setup + ("sign_in",) * (settings.signed_in and self.signs_in_itself)

    def key_request(self, task: Task, settings: Settings) -> KeyRequest | None:
        if action := self._site.actions.get(task.action):
            return KeyRequest(action.request) if action.request else None
        # Up to the first value that is filled in, so that further pages of a search count as its follow-ups.
        template = {"search": self._site.search_url, "home": self._site.home_url, "open_item": self._site.item_url}
        url = (template[task.action] or "").partition("#")[0]
        start = PLACEHOLDER.split(url)[0]
        path, asks, _ = start.partition("?")
        return KeyRequest("^GET " + re.escape(path + asks) + ("$" if start == url and not asks else ""))

    def act(self, browser: "Browser", task: Task, settings: Settings) -> None:
        self._driver.act(browser, task, settings.consent)

    def parse(self, body: bytes) -> Page:
        return parse(self._site, body, self._site.shapes)

    def read(self, task: Task, settings: Settings, evidence: Evidence) -> Page:
        return read(self._site, task, evidence)
