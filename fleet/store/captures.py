"""Captures: for each step, one zstd-compressed WARC file with every puppet's traffic, pages and screenshot.

Puppets in lock-step get nearly the same bytes, so a step's file is compressed as one stream with a long window.
"""

import hashlib
import io
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import zstandard
from warcio.archiveiterator import WARCIterator
from warcio.warcwriter import WARCWriter

from fleet.base.task import Task
from fleet.files.whole import OWNER_ONLY, write_whole
from fleet.wire.clock import Clock
from fleet.wire.link import Report, Sent

# Level 19 saves 1 to 5% more in 15 times as long. Long-distance matching makes siblings a quarter larger.
_LEVEL = 12
_WINDOW_LOG = 27  # 128 MB, the most that `zstd -d` takes without being told.
_SUFFIX = ".warc.zst"
UNREADABLE = (OSError, zstandard.ZstdError)


@dataclass(frozen=True, slots=True)
class Record:
    """All that is kept of one task. `sent` is None if the sidecar could not be asked what had left.

    `sent` is on the supervisor's clock, and the dates in `traffic` on the sidecar's, which is `clock`.
    """

    task: Task
    keyed: bool
    report: Report
    sent: tuple[Sent, ...] | None
    traffic: bytes = b""
    clock: Clock | None = None


@dataclass(frozen=True, slots=True)
class Capture:
    """`steps` are those that the file has traffic of: what a page sends between steps is stored with the next."""

    path: str
    sha256: str
    bytes: int
    requests: int
    steps: tuple[str, ...]
    written_at: float = 0.0


def pack(step: str, records: Sequence[Record], simulated: bool) -> Iterator[bytes]:
    """The records as WARC: a puppet's traffic, then its pages and screenshot, then what was asked and done."""
    for record in records:
        yield record.traffic
        report = record.report
        account = {
            "task": asdict(record.task),
            "keyed": record.keyed,
            "notes": report.notes,
            "error": report.error,
            "sent": None if record.sent is None else [asdict(request) for request in record.sent],
            "simulated": simulated,
            "clock": record.clock and asdict(record.clock),
        }
        parts = [("page", "resource", "text/html; charset=utf-8", document) for document in report.documents]
        parts += [("screenshot", "resource", "image/jpeg", report.screenshot)] if report.screenshot else []
        parts += [("task", "metadata", "application/json", json.dumps(account).encode())]
        stream = io.BytesIO()
        writer = WARCWriter(stream, gzip=False, warc_version="1.1")
        for role, kind, content_type, body in parts:
            headers = {"Fleet-Puppet": record.task.puppet, "Fleet-Step": step, "Fleet-Role": role}
            uri = f"urn:audit-fleet:{role}:{step}/{record.task.puppet}"
            writer.write_record(
                writer.create_warc_record(
                    uri, kind, io.BytesIO(body), len(body), warc_content_type=content_type, warc_headers_dict=headers
                )
            )
        yield stream.getvalue()


def compress(warc: bytes) -> bytes:
    options = zstandard.ZstdCompressionParameters.from_level(
        _LEVEL, source_size=len(warc), window_log=_WINDOW_LOG, write_checksum=True, write_content_size=True
    )
    return zstandard.ZstdCompressor(compression_params=options).compress(warc)


def write_capture(folder: Path, path: str, warc: bytes, requests: int, steps: Sequence[str]) -> Capture:
    data = compress(warc)
    write_whole(folder / path, data, OWNER_ONLY)
    return Capture(path, hashlib.sha256(data).hexdigest(), len(data), requests, tuple(steps))


def capture_paths(folder: Path) -> list[str]:
    """Those on the disk. Hidden files are drafts, or a file manager's own."""
    paths = sorted(folder.glob(f"captures/**/*{_SUFFIX}"))
    return [path.relative_to(folder).as_posix() for path in paths if not path.name.startswith(".")]


def step_of(path: str) -> str | None:
    """None for a capture of what pages sent after their last step."""
    parts = path.split("/")
    return parts[2].removesuffix(_SUFFIX) if len(parts) == 3 else None


def survey(warc: bytes) -> tuple[int, tuple[str, ...]]:
    """How many requests it holds, and of which steps it has anything."""
    requests, steps = 0, set()
    for entry in WARCIterator(io.BytesIO(warc), no_record_parse=True):
        requests += entry.rec_type == "request"
        steps.add(entry.rec_headers.get_header("Fleet-Step"))
    return requests, tuple(sorted(filter(None, steps)))


def read_warc(path: Path) -> bytes:
    return zstandard.decompress(path.read_bytes())


def unpack(warc: bytes) -> dict[str, Record]:
    """Each puppet's record, from what `pack` made."""
    traffic: dict[str, list[bytes]] = defaultdict(list)
    parts: dict[tuple[str, str], list[bytes]] = defaultdict(list)
    entries = WARCIterator(io.BytesIO(warc), no_record_parse=True)
    for entry in entries:
        puppet = entry.rec_headers.get_header("Fleet-Puppet")
        if entry.rec_headers.get_header("WARC-Target-URI", "").startswith("urn:audit-fleet:"):
            parts[puppet, entry.rec_headers.get_header("Fleet-Role")].append(entry.raw_stream.read())
        else:
            start = entries.get_record_offset()
            traffic[puppet].append(warc[start : start + entries.get_record_length()] + b"\r\n\r\n")
    records = {}
    for puppet in [puppet for puppet, role in parts if role == "task"]:
        account: dict[str, Any] = json.loads(parts[puppet, "task"][0])
        screenshot = next(iter(parts[puppet, "screenshot"]), None)
        report = Report(tuple(parts[puppet, "page"]), screenshot, account["notes"], account["error"])
        sent = None if account["sent"] is None else tuple(Sent(**request) for request in account["sent"])
        clock = Clock(**account["clock"]) if account.get("clock") else None
        task = Task(**account["task"])
        records[puppet] = Record(task, account["keyed"], report, sent, b"".join(traffic[puppet]), clock)
    return records
