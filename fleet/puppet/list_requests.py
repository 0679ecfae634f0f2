"""Which of a page's requests its list may depend on. Pure."""

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import urlsplit

from fleet.puppet.activity import Request

POLL_AFTER = 2
"""A kind of request that has ended this often without the list changing is taken for a poll or a beacon."""


class ListRequests:
    def __init__(self, fed_by: str | None, background: Sequence[str]) -> None:
        self._fed_by, self._background = fed_by, background
        self._all: list[Request] = []
        self._counted: set[int] = set()
        self._fruitless: Counter[str] = Counter()
        self._asked_after: int | None = None

    def update(self, requests: Sequence[Request]) -> bool:
        """Whether one has ended that the page may now act on."""
        self._all = [r for r in requests if not r.media and not any(re.search(p, r.line) for p in self._background)]
        ended = [request for request in self._all if not request.open and request.number not in self._counted]
        news = any(not self._polls(request) for request in ended)
        self._counted.update(request.number for request in ended)
        self._fruitless.update(map(_kind, ended))
        return news

    def list_changed(self) -> None:
        self._fruitless.clear()

    def more_asked(self) -> None:
        """The requests from here on may be the answer to a scroll or a click."""
        if self._asked_after is None:
            self._asked_after = max((request.number for request in self._all), default=0)

    @property
    def any_open(self) -> bool:
        return any(request.open for request in self._all)

    @property
    def streaming(self) -> bool:
        return any(request.stream and not request.refused and request.status for request in self._all)

    @property
    def in_flight(self) -> list[Request]:
        return [request for request in self._all if request.open and (not request.stream or self.feeds(request))]

    @property
    def awaited(self) -> list[Request]:
        return [request for request in self.in_flight if not self._polls(request)]

    def feeds(self, request: Request) -> bool:
        return bool(self._fed_by and re.search(self._fed_by, request.line))

    def failure(self, short: bool) -> Request | None:
        """A request that failed, was not made good, and may have held items. Any may have, if the list is `short`."""
        answered = [r for r in self._all if r.status and not r.refused]
        # The sidecar lets nothing reach a host that is not the site's, such as a tracker's.
        hosts = {urlsplit(request.url).netloc for request in answered}
        good = {r.line: r.number for r in answered if (r.status or 0) < 400 and not r.broken}
        for request in self._all:
            if not request.data or request.refused or urlsplit(request.url).netloc not in hosts:
                continue
            status = request.status or 0
            asked_for = self._asked_after is not None and request.number > self._asked_after
            suspect = self.feeds(request) or (asked_for and not request.stream)
            # 501 and most 4xx are a server's settled answer, as to a beacon that it has no use for.
            lost = request.broken or status in (408, 429) or (status >= 500 and status != 501)
            failed = (lost or status in (401, 403)) if suspect else (lost and short and not request.stream)
            if failed and good.get(request.line, 0) < request.number:
                return request
        return None

    def _polls(self, request: Request) -> bool:
        return self._fruitless[_kind(request)] >= POLL_AFTER


def _kind(request: Request) -> str:
    """Its address without what differs from one poll to the next."""
    address = urlsplit(request.url)
    return request.method + address.netloc + re.sub(r"[\w-]*\d[\w.-]*", "", address.path)
