"""The WARC records of a run's captures, read one at a time and written again."""

import hashlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from io import BytesIO
from pathlib import Path

import zstandard
from warcio.archiveiterator import WARCIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import BufferWARCWriter

from fleet.errors import UserError
from fleet.store.run import Run

POLL_S = 1.0
_COMPUTED = ("Content-Length", "WARC-Block-Digest", "WARC-Payload-Digest")


@dataclass(frozen=True, slots=True)
class Entry:
    """One record. `line` and `headers` are those of its HTTP message, if it holds one."""

    warc: dict[str, str]
    body: bytes
    line: str | None = None
    headers: tuple[tuple[str, str], ...] = ()

    @property
    def kind(self) -> str:
        return self.warc["WARC-Type"]

    @property
    def url(self) -> str:
        return self.warc["WARC-Target-URI"]

    @property
    def time(self) -> float:
        return datetime.fromisoformat(self.warc["WARC-Date"]).timestamp()

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key.lower() == name), "")

    def to_bytes(self, gzip: bool = False) -> bytes:
        writer = BufferWARCWriter(gzip=gzip, warc_version="1.1")
        kept = {name: value for name, value in self.warc.items() if name not in _COMPUTED}
        head = None if self.line is None else StatusAndHeaders(self.line, list(self.headers))
        record = writer.create_warc_record(
            self.url,
            self.kind,
            BytesIO(self.body),
            len(self.body),
            warc_content_type=self.warc.get("Content-Type", ""),
            warc_headers_dict=kept,
            http_headers=head,
        )
        writer.write_record(record)
        return bytes(writer.get_contents())


@dataclass(frozen=True, slots=True)
class Stored:
    """A capture as the journal knows it. `path` is relative to `folder`, the run's."""

    folder: Path
    path: str
    sha256: str

    def entries(self) -> Iterator[Entry]:
        where = self.folder / self.path
        harmed = UserError(f"{where}: is missing or not as it was stored; `fleet verify` lists all such captures")
        if not where.is_file() or not where.resolve().is_relative_to(self.folder):
            raise harmed
        with where.open("rb") as file:
            # A stream that is cut short would otherwise just end early.
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                raise harmed
            file.seek(0)
            for record in WARCIterator(zstandard.ZstdDecompressor().stream_reader(file)):
                warc, head, body = dict(record.rec_headers.headers), record.http_headers, record.raw_stream.read()
                if head:
                    yield Entry(warc, body, f"{head.protocol} {head.statusline}", tuple(head.headers))
                else:
                    yield Entry(warc, body)


def stored(run: Run, wanted: Callable[[list[str]], bool] = lambda _: True, follow: bool = False) -> Iterator[Stored]:
    """The captures whose steps are `wanted`. With `follow`: the latest, then each new one until the run is over."""
    seen = max(len(run.journal.captures()) - 1, 0) if follow else 0
    while True:
        last_round = not follow or run.finished
        for capture in run.journal.captures(skip=seen):
            seen += 1
            if wanted(list(capture.steps)):
                yield Stored(run.folder, capture.path, capture.sha256)
        if last_round:
            return
        time.sleep(POLL_S)  # The supervisor is another process, perhaps in a container, and gives no signal.
