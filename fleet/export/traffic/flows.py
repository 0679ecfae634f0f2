"""Flows: each request with its response, and the choice among them."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urlsplit

from fleet.errors import UserError
from fleet.export.traffic.entries import Entry, Stored, stored
from fleet.store import queries
from fleet.store.run import Run

SHORT_ID = 8
_STATUS = re.compile(r"[1-9](\d\d|xx)|refused|failed|unanswered")


@dataclass(slots=True)
class Flow:
    """A connection that could not be made has only a failure; a stream that broke has a response and a failure."""

    entries: list[Entry] = field(default_factory=list)

    def _of_kind(self, kind: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.kind == kind), None)

    def _said(self, name: str) -> str | None:
        return next((entry.warc[name] for entry in self.entries if name in entry.warc), None)

    @property
    def request(self) -> Entry | None:
        return self._of_kind("request")

    @property
    def response(self) -> Entry | None:
        return self._of_kind("response")

    @property
    def first(self) -> Entry:
        return self.entries[0]

    @property
    def uuid(self) -> str:
        return self.first.warc["Fleet-Flow"]

    @property
    def step(self) -> str | None:
        return self._said("Fleet-Step")

    @property
    def role(self) -> str | None:
        return self._said("Fleet-Role")

    @property
    def id(self) -> str:
        """It names the step, so that the flow is found again without reading the whole run."""
        return f"{self.step}/{self._said('Fleet-Puppet')}/{self.uuid[:SHORT_ID]}" if self.step else self.uuid

    @property
    def method(self) -> str:
        return (self.request.line or "").partition(" ")[0] if self.request else "CONNECT"

    @property
    def status(self) -> int | None:
        return int((self.response.line or "").split()[1]) if self.response else None

    @property
    def trouble(self) -> str | None:
        if refused := self._said("Fleet-Refused"):
            return f"refused: {refused}"
        if error := self._said("Fleet-Error"):
            return f"failed: {error}"
        if cut_by := self._said("Fleet-Cut"):
            return f"failed: cut off by the {cut_by}"
        return None if self.response else "unanswered"

    def as_json(self) -> dict[str, Any]:
        response = self.response
        return {
            "id": self.id,
            "time": self.first.time,
            "puppet": self._said("Fleet-Puppet"),
            "step": self.step,
            "role": self.role,
            "method": self.method,
            "url": self.first.url,
            "status": self.status,
            "trouble": self.trouble,
            "content_type": response.header("content-type") if response else None,
            "bytes": len(response.body) if response else None,
            "omitted": response.warc.get("Fleet-Omitted") if response else None,
        }


@dataclass(frozen=True, slots=True)
class Selection:
    """A flow is chosen if it meets one value of every filter that has any."""

    puppets: Sequence[str] = ()
    steps: Sequence[str] = ()
    hosts: Sequence[str] = ()
    statuses: Sequence[str] = ()
    text: str | None = None

    def check(self, run: Run) -> None:
        """A mistyped name is refused, since an empty list would say that there was no such traffic."""
        puppets = [puppet.name for puppet in run.manifest.puppets]
        steps = [step.id for step in queries.outline(run.journal)]
        for kind, patterns, names in (("puppet", self.puppets, puppets), ("step", self.steps, steps)):
            for pattern in patterns:
                if not any(_named(name, [pattern]) for name in names):
                    raise UserError(f"{run.folder}: has no {kind} {pattern!r}; they go from {names[0]} to {names[-1]}")
        for status in self.statuses:
            if not _STATUS.fullmatch(status.lower()):
                raise UserError(f"--status {status}: write one like 404 or 4xx, or refused, failed or unanswered")
        for host in self.hosts:
            if re.search("[/:]", host):
                raise UserError(f"--host {host}: write a name alone, like www.example.com or '*.example.com'")

    def needs(self, steps: list[str]) -> bool:
        return not self.steps or any(_named(step, self.steps) for step in steps)

    def covers(self, entry: Entry) -> bool:
        return (
            _named(entry.warc.get("Fleet-Puppet", ""), self.puppets)
            and _named(entry.warc.get("Fleet-Step", ""), self.steps)
            and (not self.hosts or _named(urlsplit(entry.url).hostname or "", self.hosts))
        )

    def takes(self, flow: Flow) -> bool:
        states = {str(flow.status), f"{str(flow.status)[0]}xx", (flow.trouble or "").partition(":")[0]}
        if self.statuses and states.isdisjoint(status.lower() for status in self.statuses):
            return False
        text = (self.text or "").casefold()
        return not text or any(text in entry.body.decode(errors="replace").casefold() for entry in flow.entries)


def _named(name: str, patterns: Sequence[str]) -> bool:
    return not patterns or any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)


def select(run: Run, selection: Selection, follow: bool = False) -> Iterator[Flow]:
    selection.check(run)
    return filter(selection.takes, _paired(stored(run, selection.needs, follow), selection))


def _paired(captures: Iterable[Stored], selection: Selection) -> Iterator[Flow]:
    """Holds one puppet's share of one capture at a time, and the requests whose answer is in a later one."""
    waiting: dict[str, Flow] = {}
    for capture in captures:
        traffic = (entry for entry in capture.entries() if "Fleet-Flow" in entry.warc and selection.covers(entry))
        for _, share in itertools.groupby(traffic, lambda entry: entry.warc["Fleet-Puppet"]):
            for entry in share:
                waiting.setdefault(entry.warc["Fleet-Flow"], Flow()).entries.append(entry)
            for uuid in [uuid for uuid, flow in waiting.items() if flow.trouble != "unanswered"]:
                yield waiting.pop(uuid)
    yield from waiting.values()
