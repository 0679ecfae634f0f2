"""Removes known values, of which a two-week run has hundreds of thousands, in one pass over a body."""

import base64
import html
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

import numpy as np

from proxy.scrub import MASK, Scrubber

SHORTEST = 8
"""Shorter values ("USD", "true") identify nobody, and turn up in pages by chance."""
_ANCHOR = 6
_TABLE_BITS = 24
_CHUNK = 2**20
_BASE64_UP_TO = 128
_RUN = re.compile(rb"[A-Za-z0-9]*")
_WORD_GOES_ON = re.compile(rb"(?<!\\)(?<!%[0-9A-Fa-f])(?<!\\x[0-9A-Fa-f])(?<!\\u[0-9A-Fa-f]{3})[A-Za-z0-9]")


class KnownValues:
    """Each value is filed under a few letters that no encoding changes, and is looked for only where those occur."""

    def __init__(self, values: Iterable[str]) -> None:
        self._filed: dict[int, list[str]] = defaultdict(list)
        self._unfiled: list[str] = []
        for value in sorted({form for given in values for form in _forms(given) if len(form) >= SHORTEST}):
            run = _plain_run(value)
            starts = range(0, len(run) - _ANCHOR + 1, 2)
            if anchors := [int.from_bytes(run[start : start + _ANCHOR], "little") for start in starts]:
                self._filed[min(reversed(anchors), key=lambda anchor: len(self._filed.get(anchor, ())))].append(value)
            else:
                self._unfiled.append(value)
        self._table = np.zeros(2**_TABLE_BITS, bool)
        self._table[_slots(np.fromiter(self._filed, np.uint64))] = True

    def remove(self, data: bytes) -> bytes:
        likely = [value for anchor in self._anchors_in(data) for value in self._filed.get(anchor, ())]
        for value in sorted(likely + self._unfiled, key=len, reverse=True):
            if value.isdigit():
                # It may stand as a number in JSON, which must stay JSON.
                data = data.replace(value.encode(), b"1" * len(value))
            elif _plain_run(value) in data:
                data = _scrubber(value).data(data)
        return data

    def _anchors_in(self, data: bytes) -> set[int]:
        found: set[int] = set()
        for start in range(0, len(data), _CHUNK):
            padded = data[start : start + _CHUNK + _ANCHOR] + bytes(8)
            windows = np.ndarray(len(padded) - 8, "<u8", padded, strides=(1,)) & np.uint64(256**_ANCHOR - 1)
            found.update(windows[self._table[_slots(windows)]].tolist())
        return found


def _slots(anchors: np.ndarray) -> np.ndarray:
    slots: np.ndarray = anchors * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _TABLE_BITS)
    return slots.astype(np.intp)


def _plain_run(value: str) -> bytes:
    return bytes(max(_RUN.findall(value.encode()), key=len))


@lru_cache(4096)
def _scrubber(value: str) -> Scrubber:
    return Scrubber([value])


def _forms(value: str) -> Iterator[str]:
    """The value, and the part of its Base64 that is the same wherever in a longer text it stood."""
    for plain in {value, unquote(value)}:
        yield plain
        raw = plain.encode()
        for skipped in range(3) if SHORTEST <= len(raw) <= _BASE64_UP_TO else ():
            whole_groups = raw[skipped : skipped + (len(raw) - skipped) // 3 * 3]
            yield from (encode(whole_groups).decode() for encode in (base64.b64encode, base64.urlsafe_b64encode))


class KnownWords:
    """Names are short, so they go only where they stand as a word: "Alex", and not "Alexa"."""

    def __init__(self, words: Iterable[str]) -> None:
        forms = {form for word in words if len(word) > 1 for form in _spellings(word)}
        self._patterns = [re.compile(re.escape(f) + rb"(?![A-Za-z0-9])") for f in sorted(forms, key=len, reverse=True)]

    def remove(self, data: bytes) -> bytes:
        for pattern in self._patterns:
            data = pattern.sub(_mask_if_word, data)
        return data


def _mask_if_word(match: re.Match[bytes]) -> bytes:
    inside_word = match.start() and _WORD_GOES_ON.match(match.string, match.start() - 1)
    return match[0] if inside_word else MASK


def _spellings(word: str) -> Iterator[bytes]:
    marked_up = html.escape(word)
    in_html = (word, marked_up, marked_up.replace("&#x27;", "&#39;"), html.escape(word, quote=False))
    yield from (text.encode(codec, "xmlcharrefreplace") for text in in_html for codec in ("utf-8", "ascii"))
    in_json = json.dumps(word)[1:-1]
    for text in (in_json, json.dumps(in_json)[1:-1], quote(word), quote_plus(word), quote(quote(word))):
        yield text.encode()
