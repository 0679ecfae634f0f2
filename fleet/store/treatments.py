"""What the journal holds of the actions on items, and of the pages that confirm them."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from fleet.page import Outcome
from fleet.store.journal import Journal

_TASKS = """
    SELECT day, step, puppet, action, args, observation, steps.facts, json_extract(candidates, '$[0][1]'),
        outcome, reason, flags, results.facts
    FROM steps CROSS JOIN tasks ON step = id LEFT JOIN results USING (step, puppet)
        LEFT JOIN choices USING (step, puppet)
    WHERE day > 0 AND action IN (SELECT value FROM json_each(?)) ORDER BY seq, puppet
"""
_HELD = """
    SELECT step, puppet, item, json_extract(fields, '$.quantity') FROM steps CROSS JOIN items ON step = id
    WHERE json_extract(facts, '$.check') NOT NULL AND rank NOT NULL
"""


@dataclass(frozen=True, slots=True)
class Done:
    """A planned task, with its step's `facts`. `outcome` is None until it has ended; `read` has its page's facts."""

    day: int
    step: str
    puppet: str
    action: str
    args: Mapping[str, Any]
    observation: str | None
    facts: Mapping[str, Any]
    chosen: str | None
    outcome: Outcome | None
    reason: str | None
    flags: Collection[str]
    read: Mapping[str, Any]


def tasks_of(journal: Journal, actions: Collection[str]) -> Iterator[Done]:
    """In the plan's order, without those of setting up."""
    for row in journal.rows(_TASKS, json.dumps(list(actions))):
        day, step, puppet, action, args, observation, facts, chosen, outcome, reason, flags, read = row
        ended = (outcome and Outcome(outcome), reason, (flags or "").split(","), json.loads(read or "{}"))
        yield Done(day, step, puppet, action, json.loads(args), observation, json.loads(facts), chosen, *ended)


def quantities_held(journal: Journal) -> Mapping[tuple[str, str], Counter[str]]:
    """What each confirming page showed, by step and puppet."""
    held: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for step, puppet, item, quantity in journal.rows(_HELD):
        held[step, puppet][item] += int(quantity) if isinstance(quantity, int | float) and quantity else 1
    return held
