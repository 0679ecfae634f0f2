"""One rehearsal of two puppets, and all that is done to it. The tests follow each other."""

import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import urllib3
import websocket

from fleet.engines.processes import Process
from fleet.store.private import private_folder
from tests.cluster import network
from tests.cluster.daemons import until
from tests.cluster.places import HOST, NAMESPACE, kubectl
from tests.cluster.rig import rehearsal

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1800)]

STUDY = """
extends = "amazon"
factors = {{ activity = ["wishlist", "cart"], treatment = ["pro"] }}
controls = {{}}
files.labels = "labels.csv"
alerts.webhook = "http://{hook}/"
policy.lost_puppet = "wait"
[rehearsal.short]
search = {{ days = 2, items_per_treatment = 1, sorts = ["featured", "newest"] }}
queries = 3
"""


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            alerts.extend(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["alerts"])
            self.send_response(200)
            self.end_headers()

    top, alerts, server = tmp_path_factory.mktemp("my study"), [], HTTPServer((HOST, 0), Hook)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    (top / "study.toml").write_text(STUDY.format(hook=f"{HOST}:{server.server_port}"))
    (top / "labels.csv").write_text("item,label\n")
    with server, rehearsal(top / "study.toml", top / "run") as rig:
        rig.alerts = alerts
        rig.up("--detach")
        rig.await_steps(3)
        pause(rig)
        yield rig


def pause(rig):
    assert "paused" in rig.fleet("pause", "--run", rig.folder)
    until("the pause", lambda: rig.note("doing")["state"] == "held")


def status(rig):
    return json.loads(rig.fleet("status", rig.folder, "--json"))["runs"][0]


def steps(rig):
    return rig.rows("SELECT count(DISTINCT step) FROM results")[0][0]


def test_the_commands_read_a_run_under_way(rig):
    found = status(rig)
    assert (found["running"], found["state"], found["alerts"]) == (True, "paused", [])
    assert rig.id in urllib3.request("GET", found["addresses"]["page"]).data.decode()
    assert json.loads(rig.fleet("verify", rig.folder, "--json"))["ok"]
    assert "https://www.amazon.com/" in rig.fleet("traffic", rig.folder, "--puppet", "p02")
    assert "under way in a cluster" in rig.fleet("reparse", rig.folder, code=2)
    labels = rig.experiment.with_name("labels.csv")
    assert kubectl("exec", rig.pod("supervisor-0"), "-c", "supervisor", "--", "cat", labels) == labels.read_text()


def test_the_supervisor_has_no_further_rights(rig):
    def may(*what):
        account = f"--as=system:serviceaccount:{NAMESPACE}:{rig.pod('supervisor')}"
        try:
            return bool(kubectl("auth", "can-i", account, *what, stderr=subprocess.DEVNULL))
        except subprocess.CalledProcessError:
            return False

    assert may("delete", f"pod/{rig.pod('p01')}")
    assert not may("delete", "pod/another")
    assert not may("get", f"secret/{rig.pod('p01')}")
    assert not may("delete", f"pvc/{rig.pod('p01')}")
    assert not may("list", "nodes")


def test_login_shows_the_puppets_screen(rig):
    command = [sys.executable, "-m", "fleet", "login", "p01", "--run", rig.folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as login:
        address = next(line.split()[1] for line in login.stdout if line.startswith("Open "))
        assert urllib3.request("GET", address).status == 200
        screen = websocket.create_connection(address.replace("http", "ws", 1).replace("/login?", "/screen?"), 30)
        assert screen.recv().startswith(b"RFB ")
        screen.close()
        assert login.poll() is None
        assert "p01 is back in the run" in login.communicate("\n")[0]


def test_the_run_goes_on_while_the_users_machine_is_off(rig):
    rig.fleet("resume", "--run", rig.folder)
    Process(private_folder(rig.id) / "tunnel").kill()
    before = steps(rig)
    time.sleep(10)
    assert steps(rig) == before
    assert json.loads(rig.fleet("verify", rig.folder, "--json"))["ok"]
    assert steps(rig) > before
    pause(rig)


def test_a_deleted_supervisor_returns(rig):
    kubectl("delete", "pod", rig.pod("supervisor-0"))
    until("its return", lambda: rig.rows("SELECT 1 FROM events WHERE kind = 'supervisor_restarted'"))
    assert status(rig)["state"] == "paused"


def test_a_stopped_run_is_amended_and_resumed(rig):
    rig.experiment.write_text("policy.straggler_s = 59\n" + rig.experiment.read_text())
    rig.up("--amend", "less patience", "--detach")
    until("the resumption", lambda: len(rig.rows("SELECT 1 FROM events WHERE kind = 'supervisor_restarted'")) == 2)
    assert rig.rows("SELECT count(*) FROM events WHERE kind = 'amendment'") == [(1,)]
    until("the puppets", lambda: rig.note("doing")["state"] == "held")


def test_a_lost_node_ends_in_the_declared_policy_and_an_alert(rig):
    safe = kubectl("get", "pod", rig.pod("supervisor-0"), "-o", "jsonpath={.spec.nodeName}")
    [(name, [node])] = [(name, nodes) for name, nodes in rig.note("nodes").items() if nodes != [safe]]
    rig.fleet("resume", "--run", rig.folder)
    network.plug(node, False)
    try:
        began = time.monotonic()
        lost = until(
            "the policy", lambda: rig.rows("SELECT puppet, detail FROM events WHERE kind = 'lost_puppet'"), 900
        )
        print(f"The puppet counted as lost after {time.monotonic() - began:.0f} s")
        assert lost == [(name, "unreachable; policy: wait")]
        until("the alert", lambda: [each for each in rig.alerts if each["labels"]["alertname"] == "PuppetDown"], 300)
        assert rig.note("doing")["state"] == "held"
    finally:
        network.plug(node, True)
    until("its return", lambda: rig.note("absent") == {}, 300)
    rig.await_verdict()
    found, audit = rig.note("verdict"), rig.audit()
    print(found, rig.rows("SELECT * FROM events"), sep="\n")
    assert audit["findings"] == {}
    assert json.loads(rig.fleet("verify", rig.folder, "--json", code=None))["repeated"] == 0
    assert len(rig.rows("SELECT 1 FROM results WHERE outcome NOT IN ('ok', 'empty')")) <= 1


def test_nothing_is_purged_until_the_copy_is_whole(rig):
    def left():
        return kubectl(
            "get", "pvc,pods,secrets,roles,services", "-l", f"audit-fleet.run={rig.id}", "-o", "name"
        ).split()

    rig.fleet("down", rig.folder)  # Until then, a missing capture would be pulled again.
    capture = next(rig.folder.glob("captures/d0*/*"))
    kept = capture.rename(rig.folder.with_name("kept"))
    assert "only whole copy" in rig.fleet("down", rig.folder, "--purge", code=2)
    assert [name.partition("/")[0] for name in left()] == ["persistentvolumeclaim"] * 3
    kept.rename(capture)
    rig.fleet("down", rig.folder, "--purge")
    until("the purge", lambda: not left())
    assert "Report:" in rig.fleet("analyze", rig.folder, "--resamples", 100)
