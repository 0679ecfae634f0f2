"""When a run's requests left: repeats, the spread within each step, and the gaps between queries."""

from collections.abc import Iterator
from typing import NamedTuple

from fleet.store.journal import Journal
from fleet.store.manifest import Manifest

_REQUESTS = """
    SELECT puppet, role, sent_at, requests.gap_s, slot, query, steps.gap_s
    FROM steps JOIN requests ON step = id WHERE id = ? ORDER BY puppet, number
"""


class Gap(NamedTuple):
    """`required_s` is what the step that ended it asks for."""

    length_s: float
    required_s: float


class Timing:
    """Steps are added in order. `gaps` has the shortest before each step that followed one."""

    def __init__(self, manifest: Manifest) -> None:
        changes = [change for amendment in manifest.amendments for change in amendment.changes.items()]
        earlier = [before for key, (before, _) in changes if key.endswith(".gap_s")]
        # For steps that name no gap of their own, the shortest that was ever in force.
        self._required_s = float(min([manifest.gap_s, *(gap_s / manifest.speedup for gap_s in earlier)]))
        self._last_query: dict[str, tuple[str, float]] = {}
        self.repeated = 0
        self.spreads_s: list[float] = []
        self.gaps: list[Gap] = []

    def add(self, journal: Journal, step: str) -> None:
        keys, gaps = [], []
        for puppet, role, sent_at, elapsed_s, slot, query, own_s in journal.rows(_REQUESTS, step):
            keys += [(puppet, sent_at)] if role == "key" else []
            if query:
                slot_before, before = self._last_query.get(puppet, (slot, 0))
                if slot_before != slot:  # In elapsed time where the sidecar measured it: the wall clock can be set.
                    gaps.append(Gap(sent_at - before if elapsed_s is None else elapsed_s, own_s or self._required_s))
                self._last_query[puppet] = slot, sent_at
        self.repeated += len(keys) - len(dict(keys))
        if len(times := [at for _, at in keys]) > 1:
            self.spreads_s.append(max(times) - min(times))
        self.gaps += [min(gaps)] if gaps else []

    @property
    def shortest(self) -> tuple[float | None, float]:
        """As a `Gap`, with no length before there is any."""
        return min(self.gaps) if self.gaps else (None, self._required_s)

    def faults(self) -> Iterator[str]:
        if self.repeated:
            yield f"{self.repeated} key requests were repeated"
        if short := [gap for gap in self.gaps if gap.length_s < gap.required_s]:
            yield "a gap of {:.3f} s is shorter than the {:g} s required".format(*min(short))
