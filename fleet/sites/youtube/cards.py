"""The entries of a list in the site's data, as items."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from fleet.page import DISMISSED, Item
from fleet.sites.youtube.byline import Part
from fleet.sites.youtube.data import UnknownLayout, dig, entries, first_string, string, text, under
from fleet.sites.youtube.ids import ID, linked_video
from fleet.sites.youtube.items import NOTICE, UNKNOWN, lacks_length, playlist_kind, video_item

_WRAPPERS = {"itemSectionRenderer", "compactAutoplayRenderer", "richItemRenderer", "richSectionRenderer"}
_VIDEOS = {"compactVideoRenderer", "videoRenderer", "gridVideoRenderer"}
_SHORTS = ("reelItemRenderer", "shortsLockupViewModel")
_DISMISSALS = {"notificationMultiActionRenderer", "notificationTextRenderer"}
_CONTROLS = {"continuationItemRenderer", "continuationItemViewModel", "relatedChipCloudRenderer", "chipCloudRenderer"}
_NOTICES = {"feedNudgeRenderer", "backgroundPromoRenderer", "messageRenderer"}
_ADVERT = re.compile(r"^(ad[A-Z]|promoted|compactPromoted|searchPyv|brandVideo)|AdRenderer$|[bB]anner")
_UNRANKED = {
    "mix": re.compile(r"(compactR|gridR|r)adioRenderer|(compact|grid)StationRenderer"),
    "playlist": re.compile(r"(compactP|gridP|p)laylistRenderer|(compactS|gridS|s)howRenderer"),
    "movie": re.compile(r"(compactM|gridM|m)ovieRenderer"),
    "channel": re.compile(r"(compactC|gridC|c)hannelRenderer"),
    "shelf": re.compile(r"(\w*S|s)helf(Renderer|ViewModel)|horizontalCardListRenderer|officialCardViewModel"),
    "post": re.compile(r"(backstageP|p)ost\w*Renderer"),
}
_LOCKUP_KINDS = {"PLAYLIST": "playlist", "ALBUM": "playlist", "PODCAST": "playlist", "SHOW": "playlist"} | {
    name.upper(): name for name in ("short", "movie", "channel", "clip", "game")
}
NAMES_VIDEO = re.compile(r'"(videoId|contentId|watchEndpoint)"|/watch\?v=|ytimg\.com/vi')
_LIVE_STYLE = re.compile(r"LIVE|UPCOMING")
_LOCKUP = "LOCKUP_CONTENT_TYPE_"
_LINK = "commandMetadata.webCommandMetadata.url"


def items_of(listed: Sequence[Any], language: str | None, *, open_shelves: bool = False) -> Iterator[Item]:
    """Every entry keeps its place."""
    for entry in listed:
        if not isinstance(entry, dict):
            raise UnknownLayout("a list entry is not an object")
        for key, card in entry.items():
            if isinstance(card, dict | list) and key not in _CONTROLS:
                yield from _entry(key, card, language, open_shelves)


def _entry(key: str, card: Any, language: str | None, open_shelves: bool) -> Iterator[Item]:
    if key in _WRAPPERS and (inner := entries(card, "contents") or dig(card, "content")):
        yield from items_of(inner if isinstance(inner, list) else [inner], language, open_shelves=open_shelves)
    elif key in _VIDEOS:
        yield _renderer(card, language)
    elif key == "lockupViewModel":
        yield _lockup(card, language)
    elif key in _SHORTS:
        yield _short(card)
    elif key in _NOTICES:
        yield Item(key, text(card, "title") or text(card, "text"), kind=NOTICE)
    elif key in _DISMISSALS:
        yield Item(first_string(card, "videoId") or key, kind=DISMISSED)
    elif _ADVERT.search(key):
        yield Item(first_string(card, "videoId") or key, _any_title(card), sponsored=True)
    else:
        kind = next((kind for kind, pattern in _UNRANKED.items() if pattern.fullmatch(key)), None)
        if kind is None and NAMES_VIDEO.search(json.dumps(card)):
            yield Item(key[:60], kind=UNKNOWN)
            return
        own = string(card, "playlistId") or string(card, "videoId") or string(card, "channelId")
        held = _shelved(card, language, open_shelves) if kind == "shelf" else []
        yield from held or [Item(own or key, text(card, "title"), kind=kind or "other")]


def _shelved(shelf: Any, language: str | None, opened: bool) -> list[Item]:
    """A shelf's Shorts or, if it is `opened`, all that it holds."""
    holders = [shelf, *inner.values()] if isinstance(inner := dig(shelf, "content"), dict) else [shelf]
    listed = [entry for holder in holders for name in ("items", "contents") for entry in entries(holder, name)]
    if opened:
        if not listed and any(any(under(shelf, key)) for key in (*_VIDEOS, "lockupViewModel")):
            raise UnknownLayout("a shelf keeps its videos in an unknown place")
        return list(items_of(listed, language, open_shelves=True))
    return [_short(card) for entry in listed for key in _SHORTS for card in under(entry, key)]


def _renderer(card: Any, language: str | None) -> Item:
    owner = next((name for name in ("longBylineText", "ownerText", "shortBylineText") if dig(card, name)), "")
    styles = [*under(dig(card, "badges"), "style"), *under(dig(card, "thumbnailOverlays"), "style")]
    own, command = string(card, "videoId"), dig(card, "navigationEndpoint")
    views = text(card, "viewCountText") or text(card, "shortViewCountText")
    return video_item(
        own or _opened(command),
        text(card, "title") or text(card, "headline"),
        [[Part(text(card, owner) or "", is_channel=True)], [Part(views or "", is_views=True)]],
        short=_opens_short(command) or "SHORTS" in styles,
        channel_id=first_string(dig(card, owner), "browseId"),
        live=bool(dig(card, "upcomingEventData")) or any(_LIVE_STYLE.search(str(style)) for style in styles),
        language=language,
        odd=not own,
    )


def _lockup(card: Any, language: str | None) -> Item:
    own, about = string(card, "contentId"), dig(card, "metadata.lockupMetadataViewModel")
    command = dig(card, "rendererContext.commandContext.onTap.innertubeCommand")
    content = string(card, "contentType") or _LOCKUP
    if dig(card, "metadata.feedAdMetadataViewModel"):
        return Item(own or "advert", _any_title(card), sponsored=True)
    if not content.startswith(_LOCKUP):
        return Item(content[:60], kind=UNKNOWN)
    content = content.removeprefix(_LOCKUP)
    kind = _LOCKUP_KINDS.get(content)
    if not kind and content != "VIDEO":
        # A type that we have not met is a video if it stands for one, and else is recorded without a rank.
        if dig(card, "contentImage.collectionThumbnailViewModel"):
            kind = "playlist"
        elif not ID.fullmatch(own or _opened(command) or "") and not (own and own == _opened(command)):
            kind = "other"
    if kind:
        return Item(own or kind, text(about, "title"), kind=playlist_kind(own or "") if kind == "playlist" else kind)
    rows = entries(about, "metadata.contentMetadataViewModel.metadataRows")
    badges = list(under(dig(card, "contentImage"), "thumbnailBadgeViewModel"))
    return video_item(
        own or _opened(command),
        text(about, "title"),
        [[_part(part) for part in entries(row, "metadataParts")] for row in rows],
        short=_opens_short(command),
        # A joint upload lists its channels in a dialog; the first is the uploader.
        channel_id=first_string(dig(about, "image"), "browseId") or first_string(rows, "browseId"),
        live=content == "STATION"
        or any(_LIVE_STYLE.search(str(dig(badge, "badgeStyle"))) for badge in badges)
        or lacks_length([label for badge in badges if (label := text(badge, "text"))]),
        language=language,
        odd=not own or content not in ("VIDEO", "STATION"),
    )


def _part(part: Any) -> Part:
    return Part(
        text(part, "text") or "",
        string(part, "accessibilityLabel"),
        # Only a channel's name is a link, or has the tick after it.
        is_channel=bool(first_string(part, "browseId") or dig(part, "text.attachmentRuns")),
        is_views=(string(part, "leadingIcon.name") or "").startswith("PLAY_ARROW"),
    )


def _opened(command: Any) -> str | None:
    return first_string(command, "videoId") or linked_video(string(command, _LINK) or "")


def _opens_short(command: Any) -> bool:
    return bool(dig(command, "reelWatchEndpoint")) or "/shorts/" in (string(command, _LINK) or "")


def _short(card: Any) -> Item:
    return Item(first_string(card, "videoId") or "short", _any_title(card), kind="short")


def _any_title(card: Any) -> str | None:
    found = (
        text([value], "0") for key in ("headline", "primaryText", "titleText", "title") for value in under(card, key)
    )
    return next(filter(None, found), None)
