import http.client

from fleet.agent.throwaway import spare_sidecar
from fleet.sites import Scope
from fleet.wire.target import Target
from proxy.config import split_address


def test_a_spare_sidecar_guards_and_leaves_nothing_behind():
    with spare_sidecar(Scope(("site.test",)), Target()) as sidecar:
        client = http.client.HTTPConnection(*split_address(sidecar.proxy))
        client.request("GET", "http://other.test/")
        assert client.getresponse().headers["Fleet-Refused"] == "host"
        client.close()
    assert sidecar.process.process.poll() is not None
    assert not sidecar.process.folder.exists()
