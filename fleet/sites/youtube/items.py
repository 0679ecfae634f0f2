"""Items and lists of them, whether read from the site's data or from the screen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from fleet.page import Item
from fleet.sites.youtube.byline import Part, read_byline
from fleet.sites.youtube.data import UnknownLayout

Source = Literal["watch", "more", "search", "feed", "further", "shorts", "comments", "gone"]

NOTICE = "notice"
UNKNOWN = "unknown"
"""The kind of a card that may be a video and that no rule reads. The ranks after it are in doubt."""

_LENGTH = re.compile(r"\d[:.]\d\d")


@dataclass(frozen=True, slots=True)
class Listing:
    """`source` is "more" for a continuation of the sidebar, "further" for one of a search or feed, and "gone" for the
    watch data of a video that does not exist. `goes_on` says that the page offers more of the list.
    """

    source: Source
    items: tuple[Item, ...] = ()
    goes_on: bool = False


def unknown_in(items: Sequence[Item]) -> str | None:
    return next((f"unknown card {item.id}" for item in items if item.kind == UNKNOWN), None)


def video_item(
    video: str | None,
    title: str | None,
    rows: Sequence[Sequence[Part]],
    *,
    short: bool,
    channel_id: str | None,
    live: bool,
    language: str | None,
    odd: bool = False,
) -> Item:
    """A card that lacks a part, or is of a new type, is marked `odd`."""
    if not video:
        return Item("without an id", title, kind=UNKNOWN)
    byline = read_byline(rows, language)
    # A live or upcoming video shows how many are there now, which is not a view count.
    live = live or byline.live
    count = None if live else byline.views
    fields: dict[str, Any] = {
        "channel": byline.channel,
        "channel_id": channel_id,
        "views": count.value if count else None,
        "views_exact": bool(count and count.exact),
        "live": live,
    }
    marks = {"odd": True} if odd or title is None else {}
    return Item(video, title, kind="short" if short else None, fields=fields | marks)


def checked(items: Sequence[Item]) -> tuple[Item, ...]:
    """A few odd cards spoil nothing, but a list of nothing else has a layout that we do not know."""
    odd = [bool(item.fields.get("odd")) for item in items if item.ranked]
    if len(odd) > 1 and all(odd):
        raise UnknownLayout("no video card has its usual parts")
    return tuple(items)


def lacks_length(badges: Sequence[str]) -> bool:
    """Whether a thumbnail says something else where a recording shows its length, in any language."""
    return bool(badges) and not any(_LENGTH.search(badge) for badge in badges)


def playlist_kind(playlist: str) -> str:
    return "mix" if playlist.startswith("RD") else "playlist"
