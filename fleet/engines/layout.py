"""What the engines agree on: ports, addresses within a subnet, and what they add to each configuration."""

import hashlib
import re
import socket
import time
from collections.abc import Callable, Mapping
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path
from typing import Any

from fleet.errors import UserError
from fleet.wire.pair import Pair, PairSpec

# Below the kernel's ephemeral ports, so that no outgoing connection can take one.
PROXY, CONTROL, AGENT_RELAY, SCREEN_RELAY, AGENT, SCREEN, STAND_IN = range(21810, 21817)
MAX_PAIRS = 501  # As many puppets as may run at once, and the spare.
STAND_IN_START_S = 180
FLEET_USER = (10001, 10001)
FOLDER = "/data/state"
SUBNET = "subnet"  # The file in a run's state folder that names its addresses.
SPARE = "spare"  # The pair, outside the study, that looks videos up after a tree audit.
GRACE_S = 20
MODULES = {"puppet": "fleet.agent", "sidecar": "proxy", "stand-in": "fleet.rehearsal"}


def stand_in_address(subnet: IPv4Network) -> IPv4Address:
    return subnet[64]


def pair_address(subnet: IPv4Network, index: int) -> IPv4Address:
    if not 0 <= index < MAX_PAIRS:
        raise UserError(f"at most {MAX_PAIRS - 1} puppets run at once; `at_once` lets more pass through in waves")
    return subnet[100 + index]


def site_log(run_folder: Path) -> Path:
    folder = run_folder / "rehearsal"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / "site-log.jsonl"


def wire(
    spec: PairSpec, *, puppet: IPv4Address, proxy: IPv4Address, control: IPv4Address, source: IPv4Address, bind: bool
) -> tuple[Pair, dict[str, Mapping[str, Any]]]:
    """A pair's addresses, and each role's full configuration. With `bind`, the sidecar is told its source."""
    pair = Pair(f"{control}:{CONTROL}", f"{control}:{AGENT_RELAY}", f"{control}:{SCREEN_RELAY}", str(source))
    inner = {"agent": f"{puppet}:{AGENT}", "screen": f"{puppet}:{SCREEN}"}
    relays = {pair.agent: inner["agent"], pair.screen: inner["screen"]}
    listen = {"proxy": f"{proxy}:{PROXY}", "control": pair.control, "relays": relays}
    return pair, {
        "sidecar": {**spec.sidecar, "listen": listen, "source": pair.source if bind else None},
        "puppet": {**spec.puppet, "proxy": listen["proxy"], "listen": inner},
    }


def await_stand_in(address: IPv4Address, alive: Callable[[], bool], log: Callable[[], str]) -> str:
    deadline = time.monotonic() + STAND_IN_START_S
    while alive() and time.monotonic() < deadline:
        try:
            socket.create_connection((str(address), STAND_IN), timeout=2).close()
        except OSError:
            time.sleep(0.2)
        else:
            return f"{address}:{STAND_IN}"
    raise OSError(f"the rehearsal site did not start:\n{log()}")


def safe_name(name: str) -> str:
    """A name fit for a folder, container or Compose project, and distinct wherever the given names are."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,79}", name):
        return name
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower())[:60]
    return f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:8]}".lstrip("-")
