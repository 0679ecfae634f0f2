"""A search's order and filters, as the site's addresses and its dialog hold them."""

import base64
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import quote, unquote

from fleet.rehearsal.video.cards import Json
from fleet.rehearsal.video.catalogue import Video

NAMES = {
    "type": {1: "videos", 9: "shorts", 2: "channels", 3: "playlists", 4: "movies"},
    "length": {4: "short", 5: "medium", 2: "long"},
    "uploaded": {2: "today", 3: "week", 4: "month", 5: "year"},
    "sort": {0: "relevance", 3: "popularity"},
}
"""In the dialog's order."""
_TAGS = {"uploaded": 8, "type": 16, "length": 24}


@dataclass(frozen=True, slots=True)
class Filters:
    sort: int = 0
    uploaded: int = 0
    type: int = 0
    length: int = 0

    @classmethod
    def of(cls, sp: str) -> Self:
        """What cannot be understood is ignored."""
        try:
            sent = base64.urlsafe_b64decode(unquote(sp))
        except ValueError:
            sent = b""
        outer, _, inner = sent.partition(b"\x12")
        pairs = dict(zip(inner[1::2], inner[2::2], strict=False))
        return cls(3 * (outer == b"\x08\x03"), **{name: pairs.get(tag, 0) for name, tag in _TAGS.items()})

    @classmethod
    def by_name(cls, named: Mapping[str, str]) -> Self:
        return cls(**{name: n for name, values in NAMES.items() for n in values if values[n] == named.get(name)})

    @property
    def sp(self) -> str:
        inner = bytes(byte for name, tag in _TAGS.items() if (value := getattr(self, name)) for byte in (tag, value))
        return quote(base64.b64encode(bytes([8, self.sort]) * bool(self.sort) + bytes([18, len(inner)]) + inner))

    def named(self) -> dict[str, str]:
        return {name: values.get(getattr(self, name), "any") for name, values in NAMES.items()}

    def admit(self, video: Video) -> bool:
        """An invented video's age and real length follow from its id."""
        age, length = divmod(zlib.crc32(video.id.encode()) % 15, 3)
        return (not self.uploaded or age <= self.uploaded - 2) and self.length in (0, (4, 5, 2)[length])

    def dialog(self, query: str) -> Json:
        def entry(name: str, number: int) -> Json:
            selected = getattr(self, name) == number
            shown: Json = {"label": {"simpleText": NAMES[name][number].title()}}
            if not (selected and name == "sort"):
                params = replace(self, **{name: 0 if selected else number}).sp
                shown["navigationEndpoint"] = {"searchEndpoint": {"query": query, "params": params}}
            return {"searchFilterRenderer": shown | ({"status": "FILTER_STATUS_SELECTED"} if selected else {})}

        groups = [{"filters": [entry(name, number) for number in numbers]} for name, numbers in NAMES.items()]
        return {"groups": [{"searchFilterGroupRenderer": group} for group in groups]}
