"""What the sidecar keeps for its supervisor."""

import json
import time

import pytest

from fleet.wire.link import Arming


def call(wire, name, **given):
    return json.loads(wire.channel.wait(wire.channel.link._call("sidecar", name, **given)))


def test_refused_hosts_are_listed_by_step_and_since_the_last_arming_or_hand_over(wire):
    def visit(host, port=443):
        with pytest.raises(OSError, match="403"):
            wire.send("/", host=host, port=port)

    wire.arm(Arming("hosts", "hosts", None))
    for place in (["b.test"], ["B.test"], ["site.test", 8443]):
        visit(*place)
    assert wire.close("hosts").refused_hosts == wire.refused_hosts() == ("b.test", "site.test:8443")
    for host in ("c.test", "d.test"):
        call(wire, "hand_over", active=True)
        assert wire.refused_hosts() == ()
        visit(host)
        call(wire, "hand_over", active=True)
        call(wire, "hand_over", active=False)
        assert wire.refused_hosts() == (host,)
    assert wire.ledger("hosts").refused_hosts == ("b.test", "site.test:8443")


def test_a_restart_keeps_the_mark_and_the_count_and_takes_new_limits(new_wire):
    wire = new_wire(requests=1)
    assert (call(wire, "mark", mark=None), call(wire, "mark", mark="seven")) == (None, "seven")
    assert wire.send("/").status == 200
    with pytest.raises(OSError, match="403"):
        wire.send("/")
    config = wire.sidecar.folder / "config.json"
    config.write_text(
        json.dumps(json.loads(config.read_text()) | {"limits": {"requests": 2, "end": time.time() + 999}})
    )
    wire.restart()
    assert wire.send("/").status == 200
    assert (call(wire, "mark", mark=None), wire.ledger("any").requests) == ("seven", 2)
