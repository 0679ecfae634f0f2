"""Pairs one puppet's planned tasks with the requests that the site saw from it."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fleet.base.task import Task
from fleet.plan.steps import Step

Request = Mapping[str, Any]
SLACK_S = 0.25
"""How far outside its task's window a request may arrive."""


@dataclass(frozen=True, slots=True)
class Due:
    """A task, and what the log should show of it. `window` is None if it never began."""

    step: Step
    task: Task
    expected: Mapping[str, Any] | None
    excused: bool = False
    window: tuple[float, float] | None = (-math.inf, math.inf)

    def distance(self, time: float) -> float:
        return max(self.window[0] - time, time - self.window[1], 0) if self.window else math.inf


def lookalikes(dues: Sequence[Due], requests: Sequence[Request]) -> list[list[int]]:
    """For each request, the tasks whose key request it could be, by content alone."""
    index: dict[tuple[str, ...], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, due in enumerate(dues):
        if due.expected is not None:
            index[tuple(due.expected)][json.dumps(list(due.expected.values()))].append(place)
    return [
        [
            place
            for keys, by_values in index.items()
            for place in by_values.get(json.dumps([request["entry"].get(key) for key in keys]), ())
        ]
        for request in requests
    ]


def align(dues: Sequence[Due], requests: Sequence[Request], options: Sequence[Sequence[int]]) -> dict[int, int]:
    """Each paired request's task, both by position.

    Of the pairings that keep both orders, this is the one that accounts for the most tasks with no excuse, then
    for the most others: a heaviest common subsequence. Ties go to later requests, as set-up loads pages first.
    """
    links: list[tuple[int, int, int]] = []  # request, task, and the link before it in its chain
    nothing = (0, -1)
    # A Fenwick tree of the best chain (weight, last link) that ends before each task.
    tree = [nothing] * (len(dues) + 1)

    def best_before(place: int) -> tuple[int, int]:
        best = nothing
        while place:
            best, place = max(best, tree[place]), place & (place - 1)
        return best

    for number, (request, places) in enumerate(zip(requests, options, strict=True)):
        # Backwards, so that no chain uses one request twice.
        for place in sorted(places, reverse=True):
            if dues[place].distance(request["time"]) <= SLACK_S:
                weight, before = best_before(place)
                chain = (weight + (1 if dues[place].excused else len(dues) + 1), len(links))
                links.append((number, place, before))
                node = place + 1
                while node < len(tree):
                    tree[node], node = max(tree[node], chain), node + (node & -node)
    paired, link = {}, best_before(len(dues))[1]
    while link >= 0:
        number, paired[number], link = links[link]
    return paired
