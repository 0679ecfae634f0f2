"""The desktop YouTube site."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from fleet.base.settings import Settings
from fleet.base.task import Task
from fleet.page import Page
from fleet.sites.actions import Action, tree_walk
from fleet.sites.base import Evidence, KeyRequest, Scope, Site
from fleet.sites.details import Detail, Fetcher
from fleet.sites.youtube.details import from_api, from_pages
from fleet.sites.youtube.identities import TOKEN_NAMES, identities
from fleet.sites.youtube.ids import ORIGIN, video_id, watch_url
from fleet.sites.youtube.parse import parse
from fleet.sites.youtube.read import read_watch
from fleet.sites.youtube.read_profile import read_profile
from fleet.sites.youtube.scope import CLICK, LOAD, SCOPE

if TYPE_CHECKING:
    from fleet.puppet.browser import Browser

_WATCHES = ("train", "node")


class YouTube(Site):
    name = "youtube"
    baseline = ("watch_history",)
    api_key_variable = "YOUTUBE_API_KEY"
    token_names = TOKEN_NAMES

    @property
    def actions(self) -> dict[str, Action]:
        return tree_walk()

    def scope(self, settings: Settings) -> Scope:
        return SCOPE

    def start_url(self, settings: Settings) -> str:
        return ORIGIN + "/"

    def setup(self, settings: Settings) -> tuple[str, ...]:
        return ("first_visit", "sign_in") if settings.signed_in else ("first_visit",)

    def key_request(self, task: Task, settings: Settings) -> KeyRequest | None:
        if task.action not in _WATCHES:
            return None
        return CLICK if task.args.get("interaction") == "click" and "video" not in task.args else LOAD

    def act(self, browser: "Browser", task: Task, settings: Settings) -> None:
        # Parsing and planning must not wait for Selenium to load.
        from fleet.puppet.browser import ActionFailed
        from fleet.sites.youtube import profile, watch

        actions = {
            **dict.fromkeys(_WATCHES, watch.watch),
            "first_visit": profile.first_visit,
            "sign_in": profile.sign_in,
            "watch_history": profile.watch_history,
            "clear_watch_history": profile.clear_watch_history,
            "details": profile.details,
        }
        if task.action not in actions:
            raise ActionFailed(f"unknown_action: {task.action}")
        actions[task.action](browser, task, settings)

    def parse(self, body: bytes) -> Page:
        return parse(body)

    def read(self, task: Task, settings: Settings, evidence: Evidence) -> Page:
        return (read_watch if task.action in _WATCHES else read_profile)(task, settings, evidence)

    def identities(self, body: bytes) -> Iterator[str]:
        return identities(body)

    def item_id(self, text: str) -> str:
        return video_id(text)

    def item_url(self, item: str, settings: Settings) -> str:
        return watch_url(item)

    def details(self, ids: Sequence[str], fetcher: Fetcher) -> Iterator[Detail]:
        return from_api(ids, fetcher.api_key, fetcher) if fetcher.api_key else from_pages(ids, fetcher)
