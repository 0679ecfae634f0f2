"""The point at which a step's key requests wait for each other."""

import asyncio
from collections.abc import Callable, Iterable

# The instant lies far enough ahead for every sidecar to hear of it and write it down.
LEAD_S = 0.3
LEAD_PER_PUPPET_S = 0.005


class Barrier:
    """Opens when no puppet is awaited any more, or `patience_s` after the first arrived. Its instant is then
    None if it was called off: the requests that are held do not leave."""

    def __init__(self, puppets: Iterable[str], patience_s: float, now: Callable[[], float]) -> None:
        self._awaited = set(puppets)
        self._lead_s = LEAD_S + LEAD_PER_PUPPET_S * len(self._awaited)
        self._patience_s = patience_s
        self._now = now
        self._timer: asyncio.TimerHandle | None = None
        self.instant: asyncio.Future[float | None] = asyncio.get_running_loop().create_future()
        self.stragglers: frozenset[str] = frozenset()

    def arrive(self, puppet: str) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(self._patience_s, self._open)
        self.leave(puppet)

    def leave(self, puppet: str) -> None:
        """Wait no longer for this puppet."""
        self._awaited.discard(puppet)
        if not self._awaited:
            self._open()

    def call_off(self) -> None:
        """Has no effect once the instant is named."""
        if not self.instant.done():
            self.instant.set_result(None)

    @property
    def called_off(self) -> bool:
        return self.instant.done() and self.instant.result() is None

    def _open(self) -> None:
        if self._timer:
            self._timer.cancel()
        if not self.instant.done():
            self.stragglers = frozenset(self._awaited)
            self.instant.set_result(self._now() + self._lead_s)
