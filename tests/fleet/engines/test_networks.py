import itertools
import secrets
from ipaddress import IPv4Network

import pytest

from fleet.deploy.deployments import deployment
from fleet.deploy.started import Started
from fleet.engines import layout, networks
from fleet.errors import UserError


def test_no_two_networks_of_a_run_overlap():
    block = networks.AddressRange(IPv4Network("10.208.0.0/19"))
    parts = [block.control, block.outside, block.services, *map(block.pair, range(layout.MAX_PAIRS))]
    assert all(part.subnet_of(block.whole) for part in parts)
    assert all(low[-1] < high[0] for low, high in itertools.pairwise(sorted(parts)))
    assert layout.pair_address(block.control, layout.MAX_PAIRS - 1) < block.control.broadcast_address


def test_a_vpn_that_takes_the_first_range_is_avoided(tmp_path):
    table = tmp_path / "route"
    table.write_text(
        "Iface Destination Gateway Flags RefCnt Use Metric Mask\n"
        "eth0 00000000 0101A8C0 0003 0 0 0 00000000\n"
        "tun0 00000080 00000000 0001 0 0 0 00000080\n"
        "tun0 0000000A 00000000 0001 0 0 0 000000FF\n"
    )
    routes = networks.host_routes(table)
    assert routes == [IPv4Network("10.0.0.0/8")]
    assert next(networks.free_ranges("run", routes)).subnet_of(IPv4Network("198.18.0.0/15"))


def test_a_run_prefers_the_block_that_it_had():
    before = IPv4Network("10.210.32.0/19")
    assert next(networks.free_ranges("run", [], before)) == before
    assert next(networks.free_ranges("run", [IPv4Network("10.210.40.0/24")], before)) != before


@pytest.mark.parametrize("text", ["ten", "10.0.0.1/12", "10.0.0.0/24", "8.0.0.0/12"])
def test_a_bad_range_is_named(monkeypatch, text):
    monkeypatch.setenv(networks.VARIABLE, text)
    with pytest.raises(UserError, match=networks.VARIABLE):
        next(networks.free_ranges("run", []))


def test_names_stay_distinct_and_plain():
    names = [layout.safe_name(name) for name in ("a b", "a-b", "A-B", "../a", "研究", "实验")]
    assert len(set(names)) == 6
    assert all(name == layout.safe_name(name) for name in names)


@pytest.mark.docker
def test_two_runs_get_their_own_ranges_and_keep_them(docker_api, tmp_path):
    runs = [f"test-{secrets.token_hex(4)}" for _ in range(2)]
    try:
        first, second = (networks.ensure_shared(docker_api, run, tmp_path / run, False) for run in runs)
        assert not first.whole.overlaps(second.whole)
        deployment(Started(runs[0], "docker", tmp_path, tmp_path / runs[0])).down()
        assert not docker_api.networks(filters={"label": f"audit-fleet.run={runs[0]}"})
        assert networks.ensure_shared(docker_api, runs[0], tmp_path / runs[0], False) == first
    finally:
        for run in runs:
            deployment(Started(run, "docker", tmp_path, tmp_path / run)).down()
