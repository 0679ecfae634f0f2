"""A puppet and its sidecar, as an engine starts them and the supervisor reaches them."""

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
