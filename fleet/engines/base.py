"""What the supervisor asks of an engine. Every call blocks, may come from any thread and can be repeated."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from fleet.wire.pair import Pair, PairSpec, Role


class Engine(ABC):
    @abstractmethod
    def start_stand_in(self, config: Mapping[str, Any]) -> str:
        """Run the rehearsal site, unless it runs. Gives the "address:port" that sidecars and supervisor reach."""

    @abstractmethod
    def start(self, spec: PairSpec) -> Pair:
        """Start whichever of the two is not running, with the profile, spool and addresses that it had before.

        A new pod has new addresses; fleet.rehearsal.leases then says whose an address was.
        """

    @abstractmethod
    def kill(self, name: str, role: Role) -> None:
        """End one of the two at once, or both where they cannot end apart; `start` brings it back."""

    @abstractmethod
    def stop(self, name: str) -> None:
        """End both gently, and keep profile and spool."""

    def remove(self, name: str) -> None:
        """End both for good, and delete profile and spool where the engine may. Their addresses are then free."""
        self.stop(name)

    @abstractmethod
    def stop_all(self) -> None:
        """Stop every pair and the stand-in."""

    def thaw(self) -> None:  # noqa: B027
        """Let go whatever a backup froze for its copy, in case that was killed. Some engines have no backups."""

    @abstractmethod
    def versions(self) -> dict[str, str]:
        """What identifies the machinery, for the manifest: the engine, and the image where there is one."""
