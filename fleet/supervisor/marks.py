"""A puppet is its profile and its ledger. Both are marked after each step, so that a loss or an old copy shows."""

import contextlib

from fleet.store.absence import LEDGER_LOST, PROFILE_LOST
from fleet.store.run import Run
from fleet.wire.link import Link, LinkDown


class Marks:
    """The journal's count for a puppet is written after its marks, so a crash can only leave the marks ahead."""

    def __init__(self, run: Run) -> None:
        self._id, self._journal = run.manifest.id, run.journal
        self.counts = run.journal.notes.marks

    async def lost(self, name: str, link: Link) -> str | None:
        """Which of the two is missing, another's or out of date. A new puppet gets its first marks."""
        ledger, profile = await link.marks()
        for mark, reason in ((profile, PROFILE_LOST), (ledger, LEDGER_LOST)):
            owner, _, count = (mark or "").rpartition(" ")
            if mark is None and name not in self.counts:
                continue
            if owner != f"{self._id} {name}" or not count.isdecimal() or int(count) < self.counts.get(name, 0):
                return reason
        if name not in self.counts:
            await link.set_mark(f"{self._id} {name} 0")
            self.counts[name] = 0
        return None

    async def advance(self, name: str, link: Link) -> None:
        with contextlib.suppress(LinkDown):  # The last marks then still hold.
            if not await self.lost(name, link):
                await link.set_mark(f"{self._id} {name} {self.counts[name] + 1}")
                self.counts[name] += 1

    def save(self) -> None:
        """Belongs in a transaction."""
        self._journal.notes.marks = self.counts
