"""What the supervisor asks of an engine. Every call blocks, may come from any thread and can be repeated."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Role = Literal["puppet", "sidecar"]


@dataclass(frozen=True, slots=True)
class PairSpec:
    """A puppet and its sidecar. The engine adds the addresses to both configurations."""

    name: str
    index: int
    puppet: Mapping[str, Any]
    sidecar: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Pair:
    """How the supervisor reaches a pair, each as "host:port". All three are ports of the sidecar.

    `source` is the address that a stand-in sees the pair's requests come from. `node` names the machine, where
    there are several.
    """

    control: str
    agent: str
    screen: str
    source: str
    node: str | None = None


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

    @abstractmethod
    def stop_all(self) -> None:
        """Stop every pair and the stand-in."""

    def thaw(self) -> None:  # noqa: B027
        """Let go whatever a backup froze for its copy, in case that was killed. Some engines have no backups."""

    @abstractmethod
    def versions(self) -> dict[str, str]:
        """What identifies the machinery, for the manifest: the engine, and the image where there is one."""
