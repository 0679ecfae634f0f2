"""For `fleet up` while it watches: looks at the cluster now and then, and says what is newly wrong there."""

import time
from collections.abc import Callable
from pathlib import Path

from fleet.deploy import fleets
from fleet.deploy.kubernetes.deployment import Deployment

EVERY_S = 10


class Lookout:
    def __init__(self, state_folder: Path, say: Callable[[str], None]) -> None:
        self._state, self._say, self._deployment = state_folder, say, Deployment(state_folder)
        self._next, self._alive, self._cut_off = 0.0, True, False
        self._troubles: list[str] = []

    def alive(self) -> bool:
        """Whether the supervisor runs or is on its way. One that cannot be reached is taken to run."""
        if time.monotonic() >= self._next:
            try:
                self._look()
                self._cut_off = False
            except OSError as error:
                if not self._cut_off:
                    self._say(f"The run cannot be reached, and goes on without this machine: {error}")
                self._alive = self._cut_off = True
            self._next = time.monotonic() + EVERY_S
        return self._alive

    def _look(self) -> None:
        known, self._troubles = self._troubles, self._deployment.troubles()
        for trouble in self._troubles:
            if trouble not in known:
                self._say(trouble)
        running = self._deployment.running()
        self._alive = running or self._deployment.returning()
        if running:
            fleets.refresh(self._state)  # The tunnel does this too, but tells only its log of a failure.
