"""Flows as text for a terminal, which must not obey what a site sent."""

import re
from collections.abc import Iterator
from datetime import datetime, tzinfo

from fleet.export.traffic.entries import Entry
from fleet.export.traffic.flows import Flow

BODY_CHARACTERS = 2000
# Control characters but tab and line feed, and those that reorder text.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(flow: Flow, zone: tzinfo) -> str:
    when = f"{datetime.fromtimestamp(flow.first.time, zone):%m-%d %H:%M:%S.%f}"[:-3]
    size = "-" if not flow.response or "Fleet-Omitted" in flow.response.warc else f"{len(flow.response.body):,}"
    what = f"{flow.role or '':6} {flow.status or '---'} {size:>9}  {flow.method} {flow.first.url}"
    return inert(f"{when}  {flow.id}  {what}" + (f"  ({flow.trouble})" if flow.trouble else ""))


def in_full(flow: Flow, zone: tzinfo, whole: bool) -> str:
    parts = [one_line(flow, zone)]
    parts += ["\n".join(_message(entry, whole)) for entry in (flow.request, flow.response) if entry]
    return inert("\n\n".join(parts))


def _message(entry: Entry, whole: bool) -> Iterator[str]:
    yield entry.line or ""
    yield from (f"{name}: {value}" for name, value in entry.headers)
    if omitted := entry.warc.get("Fleet-Omitted"):
        yield f"\n[The body was not stored: {omitted}.]"
    elif b"\0" in entry.body:
        yield f"\n[{len(entry.body):,} bytes that are not text; --save writes them to a file.]"
    elif text := entry.body.decode(errors="replace"):
        yield "\n" + (text if whole else text[:BODY_CHARACTERS])
        if not whole and len(text) > BODY_CHARACTERS:
            yield f"[{len(text) - BODY_CHARACTERS:,} more characters; --full prints them.]"
