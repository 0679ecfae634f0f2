"""One wave after another. With `at_once`, a finished wave leaves nothing behind but its data."""

from collections.abc import Awaitable, Callable, Collection, Sequence

from fleet.engines.layout import site_log
from fleet.errors import UserError
from fleet.rehearsal.leases import note_lease
from fleet.store.absence import LEDGER_LOST
from fleet.store.journal import Event
from fleet.store.run import Run
from fleet.supervisor.marks import Marks
from fleet.supervisor.pool import PuppetPool

Drain = Callable[[Sequence[str]], Awaitable[Collection[str]]]
"""Stores what these puppets have sent since their last step, and gives those for which that worked."""
_KEPT = "its last traffic could not be fetched, so its profile and spool stay until `fleet down --purge`"


class Waves:
    def __init__(self, run: Run, pool: PuppetPool, marks: Marks, drain: Drain, now: Callable[[], float]) -> None:
        self._run, self._pool, self._marks, self._drain, self._now = run, pool, marks, drain, now
        self._notes, self._short_lived = run.journal.notes, bool(run.experiment.at_once)
        if self._short_lived and run.manifest.simulated:
            pool.on_start = lambda name, pair: note_lease(site_log(run.folder), name, pair.source)

    def check_present(self, name: str) -> None:
        """A puppet of another wave would be started at an address that is taken."""
        wave = self._notes.retired + 1
        if self._short_lived and all(puppet.name != name for puppet in self._run.manifest.wave(wave)):
            raise UserError(f"{name} is not in wave {wave}, which is the one that runs now")

    async def retire_before(self, wave: int) -> None:
        """Have the earlier waves stored and ended. It can be cut short at any point, and repeated."""
        await self._remove_stored()
        for number in range(self._notes.retired + 1, wave):
            await self._retire(number)
            await self._remove_stored()

    async def _retire(self, wave: int) -> None:
        names, absent = [puppet.name for puppet in self._run.manifest.wave(wave)], self._notes.absent
        stored = await self._drain([name for name in names if absent.get(name) != LEDGER_LOST])
        if not self._short_lived:
            await self._pool.stop(names)
            self._notes.retired = wave
            return
        await self._pool.stop(kept := [name for name in names if name not in stored])
        with self._run.journal.recording(self._now(), *(Event("profile_kept", _KEPT, name) for name in kept)) as notes:
            notes.retired, notes.to_remove = wave, sorted(stored)
            notes.close_wave(wave)
        self._marks.counts.clear()

    async def _remove_stored(self) -> None:
        """Only once the journal says that their wave is over: a puppet that was asked for again would start anew."""
        if names := self._notes.to_remove:
            await self._pool.remove(names)
            self._notes.to_remove = []
