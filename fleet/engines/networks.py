"""A run's Docker networks, all cut from one range of addresses that nothing else on the machine uses."""

import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, ip_network
from pathlib import Path

from docker import APIClient
from docker.errors import APIError, NotFound
from docker.types import IPAMConfig, IPAMPool

from fleet.engines import daemon
from fleet.engines.layout import SUBNET
from fleet.errors import UserError
from fleet.files.whole import OWNER_ONLY, write_whole

VARIABLE = "AUDIT_FLEET_SUBNETS"
DEFAULT_RANGES = "10.208.0.0/12,198.18.0.0/15"
RANGE_PREFIX = 19
RANGE_LABEL = "audit-fleet.block"


@dataclass(frozen=True, slots=True)
class AddressRange:
    """The lower half holds the networks that a run shares, the upper half a /29 for each pair."""

    whole: IPv4Network

    @property
    def control(self) -> IPv4Network:
        return self._part(0, 22)

    @property
    def outside(self) -> IPv4Network:
        return self._part(1024, 22)

    @property
    def services(self) -> IPv4Network:
        return self._part(2048, 24)

    def pair(self, index: int) -> IPv4Network:
        return self._part(4096 + 8 * index, 29)

    def _part(self, offset: int, prefix: int) -> IPv4Network:
        return IPv4Network((int(self.whole[offset]), prefix))


def ensure_shared(api: APIClient, run_id: str, state_folder: Path, live: bool) -> AddressRange:
    """Make the control, outside and services networks, on the addresses that the run had before if they are free."""
    try:
        addresses = AddressRange(IPv4Network(api.inspect_network(name(run_id, "control"))["Labels"][RANGE_LABEL]))
    except NotFound:
        addresses = _claim(api, run_id, state_folder / SUBNET)
    _ensure(api, run_id, "outside", addresses.outside, internal=not live)
    _ensure(api, run_id, "services", addresses.services, internal=False)
    return addresses


def ensure_pair(api: APIClient, run_id: str, addresses: AddressRange, index: int) -> str:
    # With no address on the bridge, the host is not a neighbour of the puppet.
    options = {"com.docker.network.bridge.inhibit_ipv4": "true"}
    return _ensure(api, run_id, f"pair{index}", addresses.pair(index), internal=True, options=options)


def remove_pairs(api: APIClient, run_id: str) -> None:
    """Once no pair runs. Until then each is passed on from wave to wave."""
    for network in api.networks(filters={"label": f"{daemon.RUN}={run_id}"}):
        if network["Name"].startswith(name(run_id, "pair")):
            with suppress(APIError):  # One that is still in use is left to `fleet down`.
                api.remove_network(network["Id"])


def name(run_id: str, part: str) -> str:
    return f"{daemon.prefix(run_id)}.{part}"


def free_ranges(run_id: str, taken: Iterable[IPv4Network], before: IPv4Network | None = None) -> Iterator[IPv4Network]:
    taken = list(taken)
    for allowed in _ranges():
        candidates = list(allowed.subnets(new_prefix=RANGE_PREFIX))
        # Runs start their search at different places, so a stopped run's range is likely to stay free.
        first = candidates.index(before) if before in candidates else zlib.crc32(run_id.encode()) % len(candidates)
        yield from (each for each in candidates[first:] + candidates[:first] if not any(map(each.overlaps, taken)))


def host_routes(table: Path = Path("/proc/net/route")) -> list[IPv4Network]:
    def address(field: str) -> IPv4Address:
        return IPv4Address(int(field, 16).to_bytes(4, sys.byteorder))

    rows = [line.split() for line in table.read_text().splitlines()[1:]] if table.exists() else []
    routes = [IPv4Network(f"{address(row[1])}/{address(row[7])}", strict=False) for row in rows]
    # Wider ones are the default route, or the pieces into which a VPN cuts it.
    return [route for route in routes if route.prefixlen >= 8]


def _ranges() -> list[IPv4Network]:
    text = os.environ.get(VARIABLE) or DEFAULT_RANGES
    try:
        ranges = [IPv4Network(part.strip()) for part in text.split(",")]
    except ValueError as error:
        raise UserError(f"{VARIABLE}: {error}; write ranges like {DEFAULT_RANGES}") from error
    for allowed in ranges:
        if not 8 <= allowed.prefixlen <= RANGE_PREFIX or not allowed.is_private:
            raise UserError(f"{VARIABLE}: {allowed} must be a private range, from /8 to /{RANGE_PREFIX}")
    return ranges


def _claim(api: APIClient, run_id: str, record: Path) -> AddressRange:
    taken = host_routes()
    for network in api.networks():
        subnets = [pool["Subnet"] for pool in network["IPAM"]["Config"] or [] if "Subnet" in pool]
        subnets += [value for key, value in (network["Labels"] or {}).items() if key == RANGE_LABEL]
        taken += [subnet for subnet in map(ip_network, subnets) if isinstance(subnet, IPv4Network)]
    before = IPv4Network(record.read_text()) if record.exists() else None
    for whole in free_ranges(run_id, taken, before):
        addresses = AddressRange(whole)
        try:
            _ensure(api, run_id, "control", addresses.control, internal=True, labels={RANGE_LABEL: str(whole)})
        except APIError as error:
            if "overlap" in str(error):  # Another run was quicker.
                continue
            raise
        write_whole(record, str(whole).encode(), OWNER_ONLY)
        return addresses
    raise UserError(f"this machine's routes and networks leave no free /{RANGE_PREFIX}; set {VARIABLE} to a free range")


def _ensure(
    api: APIClient,
    run_id: str,
    part: str,
    subnet: IPv4Network,
    *,
    internal: bool,
    options: dict[str, str] | None = None,
    labels: dict[str, str] | None = None,
) -> str:
    try:
        api.inspect_network(name(run_id, part))
    except NotFound:
        # Docker hands out only the first addresses by itself; the others are fixed, and wait for their owners.
        automatic = IPv4Network((int(subnet[0]), max(26, subnet.prefixlen)))
        api.create_network(
            name(run_id, part),
            driver="bridge",
            options=options,
            ipam=IPAMConfig(pool_configs=[IPAMPool(str(subnet), str(automatic), str(subnet[1]))]),
            check_duplicate=True,
            internal=internal,
            labels={daemon.RUN: run_id, **(labels or {})},
        )
    return name(run_id, part)
