"""Who is given which item to label, and what becomes of their answers."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, Literal

from fleet.errors import UserError
from fleet.labelling.cards import Card
from fleet.labels.run_labels import RunLabels
from fleet.labels.store import Act
from fleet.labels.tally import Tally, same_person

View = Literal["queue", "sample", "settle"]
HELD_S = 600


class Assignments:
    """Only who holds or has skipped which item is kept here, so a restart loses nothing that matters.

    `weights` is in the queue's order.
    """

    def __init__(
        self,
        run_labels: RunLabels,
        weights: Mapping[str, float],
        cards: Mapping[str, Card],
        sample_size: int,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._labels, self._weights, self._cards = run_labels, weights, cards
        self._sample_size, self._clock = sample_size, clock
        seed = run_labels.manifest.experiment.seed
        self._drawn = sorted(weights, key=lambda item: hashlib.sha256(f"{seed}/{item}".encode()).digest())
        self._held: dict[str, tuple[str, float]] = {}
        self._skipped: defaultdict[str, dict[str, float]] = defaultdict(dict)

    def state(self, author: str, view: View, wanted: str | None = None) -> dict[str, Any]:
        """What the author's page shows: no arm, rank or query, and others' labels only where they are to be settled."""
        tally, person = self._labels.tally(), same_person(author)
        sample = self._sample(tally)
        waiting = {
            "queue": [item for item in self._weights if item not in tally.votes and item not in tally.settled],
            "sample": [item for item in sample if person not in tally.votes.get(item, ())],
            "settle": [item for item in self._weights if item in tally.disputed],
        }
        item = wanted if wanted in self._weights else self._choose(person, view, waiting[view])
        self._held.pop(person, None)
        shown = None
        if item is not None:
            self._held[person] = (item, self._clock())
            votes = tally.votes.get(item, {}).values() if view == "settle" else ()
            given = [{"author": vote.act.author, "label": vote.label} for vote in votes]
            shown = {"id": item, **asdict(self._cards.get(item, Card())), "votes": given}
        labelled, last = [item for item in tally.by_people() if item in self._weights], self._last(tally, person)
        return {
            "item": shown,
            "waiting": {name: len(items) for name, items in waiting.items()},
            "items": len(self._weights),
            "labelled": len(labelled),
            "weight": sum(self._weights[item] for item in labelled),
            "last": last and self._described(last),
        }

    def label(self, author: str, view: View, item: str, code: str, act: str) -> None:
        """`act` is the page's own id for the answer, so that one sent twice is stored once."""
        if item not in self._weights or code not in self._labels.codes:
            raise UserError(f"this run has no item {item!r} or no class {code!r}; load the page again")
        kind: Literal["settled", "person"] = "settled" if view == "settle" else "person"
        self._labels.store.add([Act(id=act, kind=kind, author=author, labels={item: code}, sample=view == "sample")])

    def skip(self, author: str, item: str) -> None:
        self._skipped[same_person(author)][item] = self._clock()

    def undo(self, author: str, act: str) -> tuple[View, str]:
        """Gives the view in which the label was given, and its item."""
        theirs = (each for each in self._labels.store.read() if self._own(each, same_person(author)))
        if not (found := next((each for each in theirs if each.id == act), None)):
            raise UserError("that is not one of your labels")
        self._labels.store.add([Act(id=f"undo-{act}", kind="undone", author=author, acts=(act,))])
        return "settle" if found.kind == "settled" else "sample" if found.sample else "queue", next(iter(found.labels))

    def _sample(self, tally: Tally) -> list[str]:
        """Items that someone labelled in the sample stay in it, though a run under way keeps finding others."""
        begun = {item for act in tally.standing if act.sample for item in act.labels if item in self._weights}
        rest = [item for item in self._drawn if item not in begun][: max(0, self._sample_size - len(begun))]
        return [item for item in self._drawn if item in begun] + rest

    def _choose(self, person: str, view: View, waiting: list[str]) -> str | None:
        others = {item for who, (item, at) in self._held.items() if who != person and self._clock() - at < HELD_S}
        skipped, own = self._skipped[person], self._held.get(person, (None,))[0]
        taken = set() if view == "sample" else others
        return min(waiting, key=lambda item: (item in taken, skipped.get(item, -1.0), item != own), default=None)

    def _last(self, tally: Tally, person: str) -> Act | None:
        stored = {act.id for act in self._labels.store.read()}
        return next((act for act in reversed(tally.standing) if act.id in stored and self._own(act, person)), None)

    def _own(self, act: Act, person: str) -> bool:
        here = len(act.labels) == 1 and next(iter(act.labels)) in self._weights
        return here and act.kind in ("person", "settled") and same_person(act.author) == person

    def _described(self, act: Act) -> dict[str, str]:
        ((item, label),) = act.labels.items()
        return {"act": act.id, "label": label, "title": self._cards.get(item, Card()).title or item}
