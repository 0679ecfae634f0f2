"""Failures that the whole fleet shares, and how long to wait for them. Pure."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from io import BytesIO

from warcio.archiveiterator import ArchiveIterator

from fleet.page import Outcome, Page
from fleet.store.captures import Record
from fleet.wire.link import Sent

TOO_MANY_REQUESTS = 429
LONGEST_RETRY_AFTER_S = 7 * 86_400


@dataclass(frozen=True, slots=True)
class Trouble:
    """`url` is a request that met it and that changes nothing at the site."""

    cause: str
    retry_after_s: float = 0.0
    url: str | None = None


def is_refusal(status: int) -> bool:
    return status >= 500 or status == TOO_MANY_REQUESTS


def probe_wait_s(failures: int) -> float:
    """A probe costs the study nothing, so the end of an outage is noticed within a minute."""
    return float(min(5 * 2 ** min(failures - 1, 10), 60))


def step_wait_s(failures: int) -> float:
    """After steps that failed one after another. Each further try may cost a step, so these waits grow fast."""
    return float(min(30 * 4 ** min(failures - 1, 10), 1800))


def retry_after_s(headers: Mapping[str, str]) -> float:
    """A date is counted from the site's own `Date`, as our clock may differ from its clock."""
    value = headers.get("retry-after", "").strip()
    try:
        if value.isdecimal():
            return min(float(value), LONGEST_RETRY_AFTER_S)
        left = parsedate_to_datetime(value) - parsedate_to_datetime(headers.get("date", ""))
    except (ValueError, TypeError):
        return 0.0
    return min(max(left.total_seconds(), 0.0), LONGEST_RETRY_AFTER_S)


def shared_trouble(step: str, records: Sequence[Record], pages: Mapping[str, Page]) -> Trouble | None:
    """What spoilt a step for half of its puppets or more. A site that asks even one to slow down is obeyed."""
    lost = [record for record in records if not pages[record.task.puppet].outcome.usable]
    hit = [(record, request) for record in lost if (request := _failed_request(record, pages[record.task.puppet]))]
    if not hit:
        return None
    wait_s = max(_retry_afters_s(step, (record for record, _ in hit)), default=0.0)
    limited = any(request.status == TOO_MANY_REQUESTS for _, request in hit)
    if not (limited or wait_s or 2 * len(hit) >= len(records)):
        return None
    record, request = max(hit, key=lambda each: each[1].status or 0)
    what = f"got status {request.status}" if request.status else "got no answer"
    harmless = record.task.observation is not None and request.method == "GET"
    return Trouble(f"{len(hit)} of {len(records)} puppets {what} in {step}", wait_s, request.url if harmless else None)


def _failed_request(record: Record, page: Page) -> Sent | None:
    if page.outcome is Outcome.BLOCKED:
        return None  # A wall needs a person, whatever its status.
    unanswered = record.report.error not in ("browser_died", "interrupted")
    failed = (
        request for request in record.sent or () if (is_refusal(request.status) if request.status else unanswered)
    )
    if request := next(failed, None):
        return request
    # An error page can also come with status 200.
    return record.sent[0] if record.sent and page.outcome is Outcome.SERVER_ERROR else None


def _retry_afters_s(step: str, records: Iterable[Record]) -> Iterable[float]:
    for record in records:
        for entry in ArchiveIterator(BytesIO(record.traffic)):
            own = entry.rec_headers["Fleet-Step"] == step and entry.rec_headers["Fleet-Role"]
            if entry.rec_type == "response" and own and is_refusal(int(entry.http_headers.get_statuscode())):
                yield retry_after_s({name.lower(): value for name, value in entry.http_headers.headers})
