"""Holding the fleet while the site or the network is down, and noticing when it is back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from fleet.store.notes import Outage
from fleet.store.run import Run
from fleet.supervisor.probe import Failure
from fleet.supervisor.routes import Routes
from fleet.supervisor.trouble import Trouble, probe_wait_s, step_wait_s
from fleet.wire.link import Ledger, Report

UNPROVEN_S = 900
"""Some sites fail every request that is no browser's. A probe that has never passed is believed for this long."""
MOST_SPEEDUP = 10
"""A rehearsal shortens the waits, but its faults last in real time."""


class OutageWatch:
    def __init__(self, run: Run, routes: Routes, now: Callable[[], float]) -> None:
        self._journal, self._routes, self._now = run.journal, routes, now
        self._speedup = min(run.manifest.speedup, MOST_SPEEDUP)

    @property
    def state(self) -> Outage:
        return self._journal.notes.outage

    async def check(self, puppets: Sequence[str]) -> Outage | None:
        """The outage, if these puppets may not go to the site now. Probes, unless it is still time to wait."""
        state = self.state
        if state.cause and 0 < state.until - self._now() <= state.wait_s + 1:  # More means a clock that was set back.
            return state
        failures = await self._failures(puppets, state.url)
        state = self.state
        if state.cause and self._now() - state.since >= UNPROVEN_S / self._speedup:
            state = replace(state, ignored=sorted({*state.ignored, *failures.keys() - state.proven}))
        if failures := {key: failure for key, failure in failures.items() if key not in state.ignored}:
            worst = max(failures.values(), key=lambda failure: failure.retry_after_s)
            state = replace(state, failed_probes=state.failed_probes + 1, failing=sorted(failures))
            self._save(self._waiting(state, worst.cause, probe_wait_s(state.failed_probes), worst.retry_after_s))
            return self.state
        self._save(replace(state, cause=None, url=None, failing=[]))
        return None

    async def explain(self, puppet: str, report: Report, ledger: Ledger) -> Trouble | None:
        """The outage that kept this puppet's task from reaching the site, if there is one."""
        failures = await self._failures([puppet])
        if failure := next((failures[key] for key in failures if key not in self.state.ignored), None):
            return Trouble(failure.cause, failure.retry_after_s)
        if report.error and (dead := sorted(self._routes.site_hosts & set(ledger.dead_pins))):
            return Trouble(f"{dead[0]} cannot be reached from the sidecar of {puppet}")
        return None

    def put_off(self, trouble: Trouble) -> None:
        """Belongs in the transaction that puts the step off."""
        state = replace(self.state, failed_probes=self.state.failed_probes + 1)
        self._save(self._waiting(state, trouble.cause, probe_wait_s(state.failed_probes), trouble.retry_after_s))

    def step_ended(self, trouble: Trouble | None) -> None:
        """Belongs in the transaction that ends the step."""
        state = replace(self.state, failed_probes=0)
        if trouble:
            # Without its query, the address asks for nothing that a puppet did.
            address = urlsplit(trouble.url or "")
            url = address._replace(query="", fragment="").geturl() if address.query else None
            state = replace(state, failed_steps=state.failed_steps + 1, url=url, ignored=[])
            state = self._waiting(state, trouble.cause, step_wait_s(state.failed_steps), trouble.retry_after_s)
        self._save(state if trouble else replace(state, failed_steps=0))

    def overrule(self) -> None:
        """A person says that the site is up: the wait ends, and what fails now is ignored until it passes again."""
        if (state := self.state).cause:
            self._save(replace(state, until=0.0, ignored=sorted({*state.ignored, *state.failing})))

    async def _failures(self, puppets: Iterable[str], url: str | None = None) -> dict[str, Failure]:
        found = await self._routes.probe(puppets, url)
        state, passed = self.state, {key for key, failure in found.items() if not failure}
        self._save(replace(state, proven=sorted({*state.proven, *passed}), ignored=sorted({*state.ignored} - passed)))
        return {key: failure for key, failure in found.items() if failure}

    def _waiting(self, state: Outage, cause: str, backoff_s: float, retry_after_s: float) -> Outage:
        now, wait_s = self._now(), max(backoff_s / self._speedup, retry_after_s)
        return replace(state, cause=cause, since=state.since if state.cause else now, until=now + wait_s, wait_s=wait_s)

    def _save(self, state: Outage) -> None:
        if state != self.state:
            self._journal.notes.outage = state
