"""What a rendered page showed. Cards are found by tag and link, since their classes keep changing."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fleet.page import BLANK, DISMISSED, Item
from fleet.sites.youtube.byline import Part
from fleet.sites.youtube.data import UnknownLayout
from fleet.sites.youtube.ids import linked_video
from fleet.sites.youtube.items import UNKNOWN, Listing, Source, checked, lacks_length, playlist_kind, video_item

SIDEBAR = "ytd-watch-next-secondary-results-renderer"
CARDS = (
    "yt-lockup-view-model",
    "ytd-compact-video-renderer",
    "ytd-video-renderer",
    "ytd-grid-video-renderer",
    "ytd-rich-grid-media",
)
ADVERTS = (
    "ytd-ad-slot-renderer",
    "ytd-promoted-sparkles-web-renderer",
    "ytd-compact-promoted-video-renderer",
    "ytd-search-pyv-renderer",
)
SHELVES = (
    "ytd-reel-shelf-renderer",
    "ytd-rich-section-renderer",
    "ytd-rich-shelf-renderer",
    "ytd-shelf-renderer",
    "ytd-horizontal-card-list-renderer",
    "grid-shelf-view-model",
)
COLLECTION = "yt-collection-thumbnail-view-model, yt-collections-stack"
LIVE = (
    'badge-shape[class*="live"], badge-shape[class*="Live"], [class*="badge-style-type-live"], '
    '[overlay-style="LIVE"], [overlay-style="UPCOMING"]'
)
DISMISSAL = ".ytDismissibleItemReplacedContent, notification-multi-action-renderer, [is-dismissed]"
MORE = "ytd-continuation-item-renderer"
CONSENT_BUTTONS = "ytd-consent-bump-v2-lightbox .eom-buttons button"

_COLLECTIONS = re.compile(r"ytd-(compact-)?(radio|playlist|station)-renderer")
_MOVIES = re.compile(r"ytd-(compact-)?movie-renderer")
_LINKS = 'a[href*="/watch"], a[href*="/shorts/"]'
_CHANNEL_LINKS = 'a[href^="/@"], a[href^="/channel/"]'
LISTS: tuple[tuple[Source, str], ...] = (
    ("search", "ytd-search ytd-section-list-renderer"),
    ("feed", "ytd-browse ytd-rich-grid-renderer, ytd-browse ytd-section-list-renderer"),
)


def shown(page: LexborHTMLParser | LexborNode, css: str) -> LexborNode | None:
    """The first match that nothing hides. Pages that were left by a click stay in the document, hidden."""
    return next(filter(_is_shown, page.css(css)), None)


def video_on_screen(page: LexborHTMLParser) -> str | None:
    watch = shown(page, "ytd-watch-flexy[video-id], ytd-watch-grid[video-id]")
    return watch.attributes["video-id"] if watch else None


def listing_on_screen(page: LexborHTMLParser, language: str | None) -> Listing | None:
    """None if no list was rendered, as in a page straight from the server."""
    others = [] if video_on_screen(page) else [(kind, held) for kind, css in LISTS if (held := shown(page, css))]
    sidebar: tuple[Source, LexborNode | None] = ("watch", shown(page, SIDEBAR))
    source, root = others[0] if others else sidebar
    if root is None:
        if shown(page, '#related a[href*="/watch"], #secondary ' + CARDS[0]):
            raise UnknownLayout("the recommendations are in an unknown element")
        return None
    # Videos on a shelf are extras, unless the list has no others.
    for open_shelves in (False, True):
        items = checked(list(_items(root, language, open_shelves)))
        if any(item.ranked or item.kind == UNKNOWN for item in items):
            return Listing(source, items, goes_on=shown(root, MORE) is not None)
    return None


def _items(root: LexborNode, language: str | None, open_shelves: bool) -> Iterator[Item]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        tag = node.tag or "-"
        if tag.startswith(("-", "_")) or _hidden(node):
            continue
        if tag in ADVERTS:
            yield Item(linked_video(_link(node)) or tag, _title(node), sponsored=True)
        elif tag in SHELVES and not (open_shelves and node.css_first('a[href*="/watch"]')):
            shorts = dict.fromkeys(linked_video(_href(link)) for link in node.css('a[href*="/shorts/"]'))
            yield from [Item(short, kind="short") for short in shorts if short] or [Item(tag, kind="shelf")]
        elif _is_dismissed(node):
            yield Item(_named(node) or tag, kind=DISMISSED)
        elif _COLLECTIONS.fullmatch(tag) or (tag in CARDS and shown(node, COLLECTION)):
            playlist = re.search(r"[?&]list=([\w-]+)", _link(node))
            own = playlist[1] if playlist else tag
            yield Item(own, _title(node), kind=playlist_kind(own))
        elif _MOVIES.fullmatch(tag):
            yield Item(linked_video(_link(node)) or tag, _title(node), kind="movie")
        elif tag in CARDS:
            yield _card(node, language)
        elif tag == "a" and "/watch" in _href(node):
            yield Item(f"that links to {linked_video(_href(node))}", kind=UNKNOWN)
        else:
            waiting.extend(reversed(list(node.iter())))


def _is_dismissed(node: LexborNode) -> bool:
    if node.tag in CARDS:
        return shown(node, DISMISSAL) is not None
    return node.tag == "notification-multi-action-renderer" or "is-dismissed" in node.attributes


def _card(card: LexborNode, language: str | None) -> Item:
    if card.tag == "yt-lockup-view-model":
        rows = [_parts(row) for row in card.css("yt-content-metadata-view-model > div")]
    else:
        channel = _text(card.css_first("ytd-channel-name #text") or card.css_first("ytd-channel-name"))
        rows = [[Part(channel or "", is_channel=True)], *map(_parts, card.css("#metadata-line"))]
    video, title = linked_video(_link(card)), _title(card)
    if not (_named(card) or title or any(part.text for row in rows for part in row)):
        return Item(str(card.tag), kind=BLANK)
    badges = [label for badge in card.css("yt-thumbnail-badge-view-model") if (label := _text(badge))]
    return video_item(
        video or _named(card),
        title,
        rows,
        short="/shorts/" in _link(card),
        channel_id=None,
        live=any(not _hidden(badge) for badge in card.css(LIVE)) or lacks_length(badges),
        language=language,
        odd=not video,
    )


def _parts(row: LexborNode) -> list[Part]:
    return [
        Part(_text(part) or "", part.attributes.get("aria-label") or None, part.css_first(_CHANNEL_LINKS) is not None)
        for part in row.iter()
        if part.tag == "span" and not _hidden(part) and not _is_delimiter(part)
    ]


def _named(card: LexborNode) -> str | None:
    """The video of a card that may have lost its links."""
    if linked := linked_video(_link(card)):
        return linked
    named = re.search(r"content-id-([\w-]{11})(?![\w-])", card.html or "")
    return named[1] if named else None


def _title(card: LexborNode) -> str | None:
    heading = card.css_first("#video-title") or card.css_first("h3")
    return (heading.attributes.get("title") or _text(heading)) if heading else None


def _link(card: LexborNode) -> str:
    link = card.css_first(_LINKS)
    return _href(link) if link else ""


def _href(link: LexborNode) -> str:
    return link.attributes.get("href") or ""


def _text(node: LexborNode | None) -> str | None:
    return (node.text().strip() or None) if node else None


def _is_delimiter(part: LexborNode) -> bool:
    return part.attributes.get("aria-hidden") == "true" or _text(part) in (None, "•")


def _is_shown(found: LexborNode) -> bool:
    node: LexborNode | None = found
    while node and node.tag != "-document" and not _hidden(node):
        node = node.parent
    return node is None or node.tag == "-document"


def _hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    return "hidden" in attributes or "display:none" in (attributes.get("style") or "").replace(" ", "")
