"""The stand-in's own record of every request, which owes nothing to the fleet."""

import json
from pathlib import Path
from typing import Any

from aiohttp import web

from fleet.rehearsal.base import Visit

UNEXPECTED = "unexpected"
TURNED_AWAY = "turned_away"
"""The action of a request that a site-wide fault kept from the stand-in."""
PROBE_AGENT = "audit-fleet-probe"


class RequestLog:
    """Appends one JSON line a request, in one write. Bodies are never kept, so neither are passwords or codes."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("ab", buffering=0)
        if self._file.tell():
            self._file.write(b"\n")  # Ends a line that a kill cut short.

    def add(self, arrived: float, request: web.BaseRequest, visit: Visit, status: int) -> None:
        headers = {name.lower(): value for name, value in request.headers.items()}
        line = {
            "time": arrived,
            "source": request.remote,
            "host": request.host,
            "method": request.method,
            "path": request.raw_path,
            "status": status,
            "cookies": dict(request.cookies),
            "headers": {k: v for k, v in headers.items() if k.startswith("sec-fetch-") or k == "accept-language"},
            "fault": visit.claimed,
            "entry": {"action": UNEXPECTED} | visit.entry,
        }
        if is_probe(request):
            line |= {"probe": True, "entry": {"action": "probe"}}
        self._file.write(json.dumps(line).encode() + b"\n")

    def close(self) -> None:
        self._file.close()


def is_probe(request: web.BaseRequest) -> bool:
    """The supervisor's check that the site answers, which is no puppet's request."""
    return request.headers.get("User-Agent") == PROBE_AGENT


def read_log(path: Path) -> list[dict[str, Any]]:
    """The requests in order of arrival. A line cut short by a kill, or still being written, is left out."""
    requests = []
    with path.open("rb") as file:
        for line in file:
            try:
                requests.append(json.loads(line))
            except ValueError:
                continue
    return sorted(requests, key=lambda request: request["time"])
