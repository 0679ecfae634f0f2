"""Up Next or a feed, from the screen and the replies. A list counts only if it is known to be complete."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fleet.page import BLANK, Ending, Item, ItemList, Outcome, Page, list_flags, without_repeats
from fleet.sites.youtube.items import UNKNOWN, unknown_in
from fleet.sites.youtube.parse import NO_LIST, Reading
from fleet.sites.youtube.player import Refusal

KNOWN_PER_UNKNOWN = 5
"""With fewer videos than this for each unknown card, it is the layout that is unknown."""


@dataclass(slots=True)
class _Sent:
    """The list in the replies, up to the first that is `cut` or `unreadable`. `ended` is their word that it ends."""

    items: list[Item] = field(default_factory=list)
    ended: bool = False
    cut: bool = False
    unreadable: str | None = None
    error: Refusal | None = None


def read_list(width: int, video: str | None, replies: Sequence[Reading], seen: Reading | None) -> Page:
    """A list that fails keeps its items, from which the puppet's path goes on."""
    sent = _sent(replies)
    data, screen = _first(width, sent.items), _first(width, seen.screen.items if seen and seen.screen else ())
    if data and video in _ranked(screen) and video not in _ranked(sent.items):
        screen = ()  # Still the list in which the video was clicked.
    unreadable = sent.unreadable if len(_ranked(data)) < width else None
    if seen and not seen.cut and not (data and seen.unreadable == NO_LIST):
        unreadable = unreadable or seen.unreadable
    if unreadable:
        return Page(Outcome.UNKNOWN_LAYOUT, unreadable)
    if not screen and not data:
        failed = sent.error or Refusal(Outcome.FAILED, "no_list")
        return Page(failed.outcome, failed.reason)

    differs = any(one != other for one, other in zip(_ranked(screen), _ranked(data), strict=False))
    undrawn = any(item.kind == BLANK for item in screen)
    behind = len(_ranked(screen)) < len(_ranked(data))
    from_responses = bool(data) and (not screen or undrawn or (behind and not differs))
    by_id = {item.id: item for item in data if item.ranked}
    items = data if from_responses else tuple(_merged(item, by_id.get(item.id)) for item in screen)
    videos = [item for item in items if item.ranked]
    raised = {
        "from_responses": from_responses,
        "screen_differs": differs and not from_responses,
        "short": len(videos) < width,
        "no_views": videos and all(item.fields["views"] is None for item in videos),
    }
    flags = (*(flag for flag, holds in raised.items() if holds), *list_flags(items))
    page = Page(Outcome.OK if videos else Outcome.EMPTY, None, (ItemList(None, items),), flags=flags)

    if unknown := max(sum(item.kind == UNKNOWN for item in listed) for listed in (data, items)):
        if len(videos) < KNOWN_PER_UNKNOWN * unknown:
            return Page(Outcome.UNKNOWN_LAYOUT, unknown_in([*data, *items]))
        return replace(page, outcome=Outcome.FAILED, reason="list_unknown_card")
    ended = sent.ended if data else not (sent.cut or (seen and seen.screen and seen.screen.goes_on))
    if (undrawn or behind) and not from_responses:
        ending = Ending.STILL_CHANGING
    elif len(videos) >= width or ended:
        return page
    elif sent.cut or sent.error:
        ending = Ending.REQUEST_FAILED
    else:
        ending = Ending.STILL_LOADING if seen else Ending.INTERRUPTED
    return replace(page, outcome=Outcome.FAILED, reason=ending.value)


def _sent(replies: Sequence[Reading]) -> _Sent:
    sent = _Sent()
    for reading in replies:
        if reading.wall:
            sent.error = sent.error or reading.wall  # The browser got no cards either, so this leaves no hole.
        elif reading.cut:
            sent.cut = True
            break
        elif reading.unreadable:
            sent.unreadable = reading.unreadable
            break
        elif reading.data and reading.data.source != "comments":
            sent.items += reading.data.items
            sent.ended = not reading.data.goes_on
    return sent


def _ranked(items: Sequence[Item]) -> list[str]:
    return [item.id for item in items if item.ranked]


def _merged(shown: Item, sent: Item | None) -> Item:
    """Cards on screen have no channel id, and round the counts that the data may give in full."""
    if not sent or not shown.ranked:
        return shown
    fields = dict(sent.fields) | {name: value for name, value in shown.fields.items() if value is not None}
    if sent.fields["views_exact"] or sent.fields["live"]:
        fields |= {name: sent.fields[name] for name in ("views", "views_exact", "live")}
    return replace(shown, title=shown.title or sent.title, fields=fields)


def _first(width: int, listed: Sequence[Item]) -> tuple[Item, ...]:
    items = without_repeats(listed)
    places = [place for place, item in enumerate(items) if item.ranked]
    return items[: places[width - 1] + 1] if len(places) >= width else items
