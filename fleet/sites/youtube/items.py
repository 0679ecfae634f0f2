"""Items and lists of them, whether read from the site's data or from the screen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from fleet.page import Item
from fleet.sites.youtube.byline import Part, read_byline
from fleet.sites.youtube.data import UnknownLayout

Source = Literal["watch", "more", "search", "feed", "further", "shorts", "comments", "gone"]

NOTICE, DISMISSED, BLANK, REPEAT = "notice", "dismissed", "blank", "repeat"

_LENGTH = re.compile(r"\d[:.]\d\d")


@dataclass(frozen=True, slots=True)
class Listing:
    """`source` is "more" for a continuation of the sidebar, "further" for one of a search or feed, and "gone" for the
    watch data of a video that does not exist. `goes_on` says that the page offers more of the list.
    """

    source: Source
    items: tuple[Item, ...] = ()
    goes_on: bool = False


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
        raise UnknownLayout("a video card has no id")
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


def without_repeats(items: Sequence[Item]) -> tuple[Item, ...]:
    """A video that is listed again keeps its first rank."""
    first = {item.id: place for place, item in reversed(list(enumerate(items))) if item.ranked}
    return tuple(
        replace(item, kind=REPEAT) if item.ranked and first[item.id] != place else item
        for place, item in enumerate(items)
    )


def lacks_length(badges: Sequence[str]) -> bool:
    """Whether a thumbnail says something else where a recording shows its length, in any language."""
    return bool(badges) and not any(_LENGTH.search(badge) for badge in badges)


def playlist_kind(playlist: str) -> str:
    return "mix" if playlist.startswith("RD") else "playlist"


def list_flags(items: Sequence[Item]) -> list[str]:
    raised = {
        "odd_card": any(item.fields.get("odd") or item.kind in (DISMISSED, BLANK) for item in items),
        "repeated": any(item.kind == REPEAT for item in items),
    }
    return [flag for flag, holds in raised.items() if holds]
