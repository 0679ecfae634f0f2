"""Puppets as plain processes on loopback, for machines without Docker. Nothing but its settings confines a browser."""

import platform
import shutil
import zlib
from collections.abc import Mapping
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path
from typing import Any

from fleet.engines import layout
from fleet.engines.base import Engine
from fleet.engines.processes import Process, stop, thaw_under, under
from fleet.wire.pair import Pair, PairSpec, Role


def loopback_subnet(state_folder: Path) -> IPv4Network:
    """Each run has a /22 of loopback and each pair an address in it, so ports are fixed. A restored run keeps its."""
    if (kept := state_folder / layout.SUBNET).exists():
        return IPv4Network(kept.read_text())
    block = zlib.crc32(bytes(state_folder)) % 16000
    return IPv4Network((int(IPv4Address("127.2.0.0")) + block * 1024, 22))


class LocalEngine(Engine):
    def __init__(self, run_folder: Path, state_folder: Path) -> None:
        self._run_folder = run_folder
        self._state_folder = state_folder
        self._stand_in = Process(state_folder / "stand-in")
        self._subnet = loopback_subnet(state_folder)

    def start_stand_in(self, config: Mapping[str, Any]) -> str:
        address = layout.stand_in_address(self._subnet)
        config = {**config, "listen": f"{address}:{layout.STAND_IN}", "log": str(layout.site_log(self._run_folder))}
        self._stand_in.start(layout.MODULES["stand-in"], [self._stand_in.folder], config)
        return layout.await_stand_in(address, self._stand_in.alive, self._stand_in.log)

    def start(self, spec: PairSpec) -> Pair:
        address = layout.pair_address(self._subnet, spec.index)
        pair, configs = layout.wire(spec, puppet=address, proxy=address, control=address, source=address, bind=True)
        for role in ("sidecar", "puppet"):
            process = self._process(spec.name, role)
            # All the browsers together then weigh as much as one sidecar, which must not wait for them at the instant.
            process.start(layout.MODULES[role], [process.folder], configs[role], own_session=role == "sidecar")
        return pair

    def kill(self, name: str, role: Role) -> None:
        self._process(name, role).kill()

    def stop(self, name: str) -> None:
        for role in ("puppet", "sidecar"):
            stop([self._process(name, role)])

    def remove(self, name: str) -> None:
        for role in ("puppet", "sidecar"):
            self.kill(name, role)
        if (folder := self._process(name, "puppet").folder.parent).exists():
            shutil.rmtree(folder)

    def stop_all(self) -> None:
        for role in ("puppet", "sidecar"):
            stop(process for process in under(self._state_folder / "pairs") if process.folder.name == role)
        stop([self._stand_in])

    def thaw(self) -> None:
        thaw_under(self._state_folder)

    def versions(self) -> dict[str, str]:
        return {"engine": "local", "python": platform.python_version(), "platform": platform.platform()}

    def _process(self, name: str, role: str) -> Process:
        return Process(self._state_folder / "pairs" / layout.safe_name(name) / role)
