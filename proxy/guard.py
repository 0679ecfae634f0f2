"""Where a puppet may go, and for how long. Pure: it is given the request, the count and the time."""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

from proxy.spellings import Speller

WEB_PORTS = (80, 443)
# The last label starts with a letter, which rules out every way of writing an IP address.
NAME = re.compile(r"([a-z0-9_-]+\.)*[a-z][a-z0-9_-]*")


class Refusal(StrEnum):
    """Why a request did not leave."""

    HOST = "host"
    PORT = "port"
    FORBIDDEN = "forbidden"
    BUDGET = "budget"
    ENDED = "ended"
    UPGRADE = "upgrade"
    TOO_LARGE = "too_large"
    REPEAT = "repeat"
    STEP_CLOSED = "step_closed"
    NO_SUPERVISOR = "no_supervisor"
    CANCELLED = "cancelled"
    NOT_RECORDED = "not_recorded"


class Patterns:
    """Matches a request however its address is spelt, in either case, and whether or not it uses TLS."""

    def __init__(self, patterns: Iterable[str], speller: Speller) -> None:
        self._patterns = [re.compile(pattern, re.IGNORECASE) for pattern in patterns]
        self._speller = speller

    def match(self, method: str, url: str, fields: Iterable[str] = ()) -> bool:
        """A form's buttons can share one address, so the name of each of its `fields` is tried after the URL."""
        if not self._patterns:
            return False
        endings = ("", *(f" {name}" for name in fields))
        lines = (f"{method} {form}{ending}" for form in self._speller.spellings(url) for ending in endings)
        return any(pattern.search(line) for line in lines for pattern in self._patterns)


class Guard:
    def __init__(self, scope: Mapping[str, Sequence[str]], budget: int | None = None, end: float | None = None) -> None:
        self._ports: dict[str, set[int]] = {}
        for entry in scope["hosts"]:
            host, _, port = entry.lower().partition(":")
            self._ports.setdefault(host, set()).update([int(port)] if port else WEB_PORTS)
        self._suffixes = tuple("." + wildcard.lower().removeprefix("*.") for wildcard in scope.get("wildcards", ()))
        speller = Speller(scope.get("prefixes", ()))
        self._forbidden = Patterns(scope.get("forbidden", ()), speller)
        self.private = Patterns(scope.get("private", ()), speller)
        self._media = [re.compile(pattern) for pattern in scope.get("media", ())]
        self._budget, self._end = budget, end

    def is_wildcard(self, host: str) -> bool:
        return host not in self._ports and host.endswith(self._suffixes)

    def check_destination(self, host: str, port: int) -> Refusal | None:
        host = host.lower()
        if not NAME.fullmatch(host) or not (host in self._ports or self.is_wildcard(host)):
            return Refusal.HOST
        return None if port in self._ports.get(host, WEB_PORTS) else Refusal.PORT

    def check_request(self, method: str, url: str, fields: Iterable[str] = ()) -> Refusal | None:
        return Refusal.FORBIDDEN if self._forbidden.match(method, url, fields) else None

    def is_media(self, method: str, url: str) -> bool:
        """By the address as it is given: in doubt, a body is stored."""
        return any(pattern.search(f"{method} {url}") for pattern in self._media)

    def check_limits(self, requests_so_far: int, now: float) -> Refusal | None:
        if self._end is not None and now >= self._end:
            return Refusal.ENDED
        if self._budget is not None and requests_so_far >= self._budget:
            return Refusal.BUDGET
        return None
