"""What a run captured of each item. Nothing here asks the site."""

import io
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from warcio.archiveiterator import ArchiveIterator

from fleet.enrichment.details import read_details
from fleet.store import items
from fleet.store.captures import UNREADABLE, read_warc, step_of
from fleet.store.run import Run

PICTURE_TYPES = ("image/jpeg", "image/png", "image/webp", "image/gif", "image/avif")
SHOWINGS = 3


@dataclass(slots=True)
class Card:
    title: str | None = None
    channel: str | None = None
    description: str | None = None
    url: str | None = None

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.title, self.description)))


def read_cards(run: Run) -> dict[str, Card]:
    """Lists cut titles short, so an item's own page, or else its longest title, is taken."""
    cards: defaultdict[str, Card] = defaultdict(Card)
    for item, title, channel in items.titles(run.journal):
        cards[item].title, cards[item].channel = title, channel or cards[item].channel
    details = read_details(run.folder / "details.jsonl").values()
    described = [*items.descriptions(run.journal), *((d.item, d.title, d.description) for d in details)]
    for item, title, description in described:
        if card := cards.get(item):
            card.title, card.description = title or card.title, description or card.description
    if not run.manifest.simulated:  # An invented id would lead to some real product, or to none.
        site = run.manifest.site()
        for item, card in cards.items():
            card.url = site.item_url(item, run.experiment.puppets) if site else item if "://" in item else None
    return dict(cards)


class Pictures:
    """A browser fetches a picture once, so it is in a capture from when it was first shown, or in the next."""

    def __init__(self, run: Run) -> None:
        self._captures = [run.folder / each.path for each in run.journal.captures() if step_of(each.path)]
        order = {path: place for place, path in enumerate(self._captures)}
        self._names: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._places: defaultdict[str, set[int]] = defaultdict(set)
        for item, image, capture in items.pictures(run.journal):
            name = _picture_name(image) if image else item
            self._names[item][name] = None
            self._places[name].add(order.get(run.folder / capture, len(order)))

    def of(self, item: str) -> tuple[str, bytes] | None:
        """The content type and bytes."""
        for name in self._names.get(item, ()):
            first = [place + step for place in sorted(self._places[name])[:SHOWINGS] for step in (0, 1)]
            for place in dict.fromkeys([*first, 0]):  # A new profile's first visit shows items that no list records.
                if place < len(self._captures) and (found := _pictures(self._captures[place]).get(name)):
                    return found
        return None


def _picture_name(url: str) -> str:
    """What the sizes of one picture share: its file's name, up to the first dot."""
    return PurePosixPath(urlsplit(url).path).name.partition(".")[0]


@lru_cache(maxsize=32)
def _pictures(capture: Path) -> dict[str, tuple[str, bytes]]:
    """Each stored picture, under its name and its folder's: a site may keep an item's pictures under its id."""
    try:
        return dict(_stored(read_warc(capture)))
    except UNREADABLE:
        return {}  # Labelling can go on from the text, and `fleet verify` names a harmed capture.


def _stored(warc: bytes) -> Iterator[tuple[str, tuple[str, bytes]]]:
    for record in ArchiveIterator(io.BytesIO(warc)):
        if record.rec_type == "response" and record.http_headers.get_statuscode() == "200":
            kind = record.http_headers.get_header("Content-Type", "").partition(";")[0].strip().lower()
            if kind in PICTURE_TYPES and (body := record.raw_stream.read()):
                url = record.rec_headers["WARC-Target-URI"]
                yield _picture_name(url), (kind, body)
                yield PurePosixPath(urlsplit(url).path).parent.name, (kind, body)
