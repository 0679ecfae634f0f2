"""A task's result as the journal's rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from fleet.page import Page
from fleet.store.database import Row
from fleet.wire.link import Sent


@dataclass(frozen=True, slots=True)
class Result:
    """The rows of one task, without their step and puppet."""

    outcome: str
    reason: str | None
    flags: str
    facts: str
    ranked: int
    requests: tuple[Row, ...]
    items: tuple[Row, ...]
    ended_at: float = field(default=0.0, compare=False)

    @classmethod
    def of(cls, page: Page, sent: Sequence[Sent]) -> "Result":
        items = []
        for component, shown in enumerate(page.lists, 1):
            rank = 0
            for position, item in enumerate(shown.items, 1):
                rank += item.ranked
                place = (component, position, rank if item.ranked else None, shown.heading)
                items.append((*place, item.id, item.title, item.sponsored, item.kind, json.dumps(dict(item.fields))))
        requests = tuple(
            (number, each.role, each.method, each.url, each.sent_at, each.answered_at, each.status, each.gap_s)
            for number, each in enumerate(sent, 1)
        )
        ranked = sum(item.ranked for shown in page.lists for item in shown.items)
        flags, facts = ",".join(page.flags), json.dumps(dict(page.facts))
        return cls(page.outcome, page.reason, flags, facts, ranked, requests, tuple(items))

    @property
    def ids(self) -> set[str]:
        return {row[4] for row in self.items}

    @property
    def adds_up(self) -> bool:
        """Whether it has as many ranked items as it says."""
        return self.ranked == sum(row[2] is not None for row in self.items)
