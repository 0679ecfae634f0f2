"""Entries of a list of videos, as the site's JSON has them."""

from collections.abc import Sequence
from typing import Any

from fleet.rehearsal.video import wording
from fleet.rehearsal.video.catalogue import Channel, Video

Json = dict[str, Any]


def runs(text: str) -> Json:
    return {"runs": [{"text": text}]}


def _link(url: str, **endpoint: Json) -> Json:
    return {"commandMetadata": {"webCommandMetadata": {"url": url}}, **endpoint}


def watch_link(video: str, tail: str = "", **more: str) -> Json:
    return _link(f"/watch?v={video}{tail}", watchEndpoint={"videoId": video, **more})


def byline(channel: Channel) -> Json:
    link = _link(f"/channel/{channel.id}", browseEndpoint={"browseId": channel.id})
    return {"runs": [{"text": channel.name, "navigationEndpoint": link}]}


def _on_tap(command: Json) -> Json:
    return {"commandContext": {"onTap": {"innertubeCommand": command}}}


def _rows(*rows: Sequence[str]) -> Json:
    parts = [{"metadataParts": [{"text": {"content": text}} for text in row]} for row in rows]
    return {"contentMetadataViewModel": {"metadataRows": parts, "delimiter": " • "}}


def _thumbnail(badge: str, style: str = "DEFAULT") -> Json:
    model = {"thumbnailBadgeViewModel": {"text": badge, "badgeStyle": f"THUMBNAIL_OVERLAY_BADGE_STYLE_{style}"}}
    return {"thumbnailViewModel": {"overlays": [{"thumbnailOverlayBadgeViewModel": {"thumbnailBadges": [model]}}]}}


def _viewers(video: Video) -> int:
    return video.views // 1000 + 2


def lockup(video: Video, language: str, mix: str | None = None) -> Json:
    tail = f"&list={mix}" if mix else "&pp=c2ltdWxhdGVk" if video.views % 3 == 0 else ""
    if video.status == "live":
        image, counts = _thumbnail("LIVE", "LIVE"), [wording.rounded(_viewers(video), language, "watching")]
    else:
        image = _thumbnail(wording.clock(video.length_s))
        counts = [wording.rounded(video.views, language), wording.say("2 years ago", language)]
    channel = byline(video.channel)["runs"][0]["navigationEndpoint"]
    metadata = {
        "title": {"content": video.title},
        "image": {"decoratedAvatarViewModel": {"rendererContext": _on_tap(channel)}},
        "metadata": _rows([video.channel.name], counts),
    }
    return {
        "lockupViewModel": {
            "contentImage": image,
            "metadata": {"lockupMetadataViewModel": metadata},
            "contentId": video.id,
            "contentType": "LOCKUP_CONTENT_TYPE_VIDEO",
            "rendererContext": _on_tap(watch_link(video.id, tail)),
        }
    }


MENU = {
    "not_interested": ("NOT_INTERESTED", "Not interested"),
    "dont_recommend_channel": ("REMOVE", "Don't recommend channel"),
    "remove_from_history": ("DELETE", "Remove from watch history"),
    "report": ("FLAG", "Report"),
}


def with_menu(entry: Json, language: str, in_history: bool = False) -> Json:
    """A video's card as an account gets it. "Report" is not always last."""
    ((kind, card),) = entry.items()
    video, items = card.get("contentId") or card["videoId"], []
    names = ["remove_from_history"] if in_history else ["not_interested", "dont_recommend_channel"]
    names.insert(ord(video[0]) % (len(names) + 1), "report")
    for name in names:
        icon, label = MENU[name][0], wording.say(MENU[name][1], language)
        command = {
            "getReportFormEndpoint" if name == "report" else "feedbackEndpoint": {"feedbackToken": f"{name}.{video}"}
        }
        image = {"sources": [{"clientResource": {"imageName": icon}}]}
        newer = {"title": {"content": label}, "leadingImage": image, "rendererContext": _on_tap(command)}
        older = {"text": runs(label), "icon": {"iconType": icon}, "serviceEndpoint": command}
        items.append({"listItemViewModel": newer} if kind == "lockupViewModel" else {"menuServiceItemRenderer": older})
    return {kind: card | {"menu": {"items": items}}}


def odd(videos: Sequence[Video], language: str) -> list[Json]:
    """Three videos as a card without a title, a station and a card of one row; a dismissed card; the first again."""
    untitled, station, one_row = (lockup(video, language)["lockupViewModel"] for video in videos)
    del untitled["metadata"]["lockupMetadataViewModel"]["title"]
    station["contentType"] = "LOCKUP_CONTENT_TYPE_STATION"
    row = [wording.rounded(videos[2].views, language), videos[2].channel.name]
    one_row["metadata"]["lockupMetadataViewModel"]["metadata"] = _rows(row)
    dismissed = {"notificationMultiActionRenderer": {"responseText": runs("Video removed")}}
    return [
        *({"lockupViewModel": card} for card in (untitled, station, one_row)),
        dismissed,
        lockup(videos[0], language),
    ]


def compact(video: Video, language: str, key: str = "compactVideoRenderer") -> Json:
    card: Json = {
        "videoId": video.id,
        "title": {"simpleText": video.title} if key == "compactVideoRenderer" else runs(video.title),
        "longBylineText": byline(video.channel),
        "shortBylineText": byline(video.channel),
        "navigationEndpoint": watch_link(video.id),
    }
    if video.status == "live":
        number, noun = wording.exact(_viewers(video), language, "watching").split(" ")
        card["viewCountText"] = {"runs": [{"text": number}, {"text": f" {noun}"}]}
        card["badges"] = [{"metadataBadgeRenderer": {"style": "BADGE_STYLE_TYPE_LIVE_NOW", "label": "LIVE"}}]
    else:
        card["viewCountText"] = {"simpleText": wording.exact(video.views, language)}
        card["shortViewCountText"] = {"simpleText": wording.rounded(video.views, language)}
        card["lengthText"] = {"simpleText": wording.clock(video.length_s)}
        card["publishedTimeText"] = {"simpleText": wording.say("2 years ago", language)}
    return {key: card}


def collection(first: Video, mix: bool, lockups: bool) -> Json:
    """A mix or a playlist. Its link opens a video, as an ordinary card's does."""
    name, identifier = ("Mix", f"RD{first.id}") if mix else ("Playlist", f"PL{first.id * 3}"[:34])
    title = f"{name} – {first.title}"
    link = watch_link(first.id, f"&list={identifier}" + "&start_radio=1" * mix, playlistId=identifier)
    if not lockups:
        card = {"playlistId": identifier, "title": {"simpleText": title}, "navigationEndpoint": link}
        return {"compactRadioRenderer" if mix else "compactPlaylistRenderer": card}
    metadata = {"title": {"content": title}, "metadata": _rows([first.channel.name])}
    return {
        "lockupViewModel": {
            "contentImage": {"collectionThumbnailViewModel": {"primaryThumbnail": _thumbnail(name)}},
            "metadata": {"lockupMetadataViewModel": metadata},
            "contentId": identifier,
            "contentType": "LOCKUP_CONTENT_TYPE_PLAYLIST",
            "rendererContext": _on_tap(link),
        }
    }


def shorts_shelf(videos: Sequence[Video], language: str) -> Json:
    shorts = [
        {
            "entityId": f"shorts-shelf-item-{video.id}",
            "onTap": {"innertubeCommand": _link(f"/shorts/{video.id}", reelWatchEndpoint={"videoId": video.id})},
            "overlayMetadata": {
                "primaryText": {"content": video.title},
                "secondaryText": {"content": wording.rounded(video.views, language)},
            },
        }
        for video in videos
    ]
    return {"reelShelfRenderer": {"title": runs("Shorts"), "items": [{"shortsLockupViewModel": s} for s in shorts]}}


def advert(lockups: bool) -> Json:
    card = {"promotedSparklesWebRenderer": {"sparklesContent": {"title": {"simpleText": "An invented offer"}}}}
    if not lockups:
        return card
    content = {"fulfilledLayout": {"inFeedAdLayoutRenderer": {"renderingContent": card}}}
    return {"adSlotRenderer": {"fulfillmentContent": content}}


def continuation(token: str, language: str, route: str = "next") -> Json:
    command = {
        "commandMetadata": {"webCommandMetadata": {"sendPost": True, "apiUrl": f"/youtubei/v1/{route}"}},
        "continuationCommand": {"token": token, "request": "CONTINUATION_REQUEST_TYPE_WATCH_NEXT"},
    }
    return {
        "continuationItemRenderer": {
            "trigger": "CONTINUATION_TRIGGER_ON_ITEM_SHOWN",
            "continuationEndpoint": command,
            "button": {"buttonRenderer": {"text": runs(wording.say("Show more", language)), "command": command}},
        }
    }
