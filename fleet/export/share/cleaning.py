"""A capture's records: what they give away, and the same records without it. Workers load this, and so no pandas."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fleet.export.share.known import KnownValues, KnownWords
from fleet.export.share.shapes import Shapes
from fleet.export.traffic.entries import Entry, Stored
from fleet.sites import Site
from fleet.store.captures import write_capture
from proxy.scrub import MASK

_MASK = MASK.decode()
# A long part of a cookie such as "id=...&seen=..." is often sent on its own.
_PART = re.compile(r"(?=[\w+/-]*\d)[\w+/-]{16,}")
_GZIP = b"\x1f\x8b"


@dataclass(slots=True)
class Telltales:
    """`values` go wherever they occur; `words` also where they are short, if they stand as a word."""

    values: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)


def gather(site: Site, capture: Stored) -> Telltales:
    found, shapes = Telltales(), Shapes(site.token_names)
    for entry in capture.entries():
        for value in set(_credentials(entry, shapes)) - found.values:
            found.values.update([value, *_PART.findall(value)])
        if entry.kind != "request" and _is_text(entry):
            found.words.update(site.identities(entry.body))
    return found


def _credentials(entry: Entry, shapes: Shapes) -> Iterator[str]:
    for name, value in entry.headers:
        if name.lower() in ("cookie", "set-cookie"):
            cookies = value.split(";")[: None if name.lower() == "cookie" else 1]
            yield from (cookie.split("=", 1)[-1].strip(' "') for cookie in cookies)
        elif shapes.names_a_token(name):
            yield value.rpartition(" ")[2]  # Without a scheme such as "Bearer".


def _is_text(entry: Entry) -> bool:
    return b"\0" not in entry.body and not entry.body.startswith(_GZIP)


class Cleaner:
    def __init__(self, telltales: Telltales, site: Site) -> None:
        self._values = KnownValues(telltales.values | telltales.words)
        self._words = KnownWords(telltales.words)
        self._shapes = Shapes(site.token_names)

    def data(self, data: bytes) -> bytes:
        # Names go last, or "Alex@example.com" would leave its domain behind.
        return self._words.remove(self._shapes.remove(self._values.remove(data)))

    def text(self, text: str) -> str:
        return self.data(text.encode(errors="replace")).decode(errors="replace")

    def entries(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        return (self._entry(entry) for entry in entries if entry.warc.get("Fleet-Role") != "screenshot")

    def _entry(self, entry: Entry) -> Entry:
        warc = dict(entry.warc)
        if "Fleet-Flow" in warc:
            warc |= {name: self.text(warc[name]) for name in ("WARC-Target-URI", "Fleet-Error") if name in warc}
        if _is_text(entry):
            body = self.data(entry.body)
        else:
            body = b""  # What cannot be searched cannot be vouched for.
            warc |= {"Fleet-Omitted": "binary", "WARC-Truncated": "unspecified"}
        headers = tuple((name, self._header(name.lower(), value, body)) for name, value in entry.headers)
        return Entry(warc, body, entry.line and self.text(entry.line), headers)

    def _header(self, name: str, value: str, body: bytes) -> str:
        if name == "content-length":
            return str(len(body))
        if name in ("cookie", "set-cookie"):
            cookies = value.split(";")[: None if name == "cookie" else 1]
            return self.text(
                ";".join("".join(cookie.partition("=")[:2]) * ("=" in cookie) + _MASK for cookie in cookies)
            )
        return _MASK if self._shapes.names_a_token(name) else self.text(value)


_cleaner: Cleaner


def prepare_worker(telltales: Telltales, site: Site) -> None:
    global _cleaner
    _cleaner = Cleaner(telltales, site)


def write_clean(folder: Path, capture: Stored) -> None:
    warc = b"".join(entry.to_bytes() for entry in _cleaner.entries(capture.entries()))
    write_capture(folder, capture.path, warc, 0, ())
