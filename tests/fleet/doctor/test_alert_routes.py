import json
import socket
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import pytest

from fleet.doctor.alerts import check_alerts
from fleet.experiment.load import load_experiment
from fleet.experiment.model import Alerts
from fleet.monitoring import receivers


@contextmanager
def listening(handler):
    with socketserver.TCPServer(("127.0.0.1", 0), handler) as server:
        server.heard = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}", server.heard
        server.shutdown()


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.heard.append((self.path, self.headers["Authorization"], body))
        self.send_response(404 if "gone" in self.path else 200)
        self.end_headers()


class Mail(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        in_message = False
        for line in self.rfile:
            self.server.heard.append(text := line.decode().strip())
            if in_message and text != ".":
                continue
            in_message = text.lower() == "data"
            code = 354 if in_message else 550 if "nobody@" in text else 221 if text.lower() == "quit" else 250
            self.wfile.write(b"%d so\r\n" % code)


def findings(**alerts):
    return list(check_alerts(load_experiment("amazon").model_copy(update={"alerts": Alerts(**alerts)})))


@pytest.mark.parametrize(("own", "hello"), [("lab.uni.example", "lab.uni.example"), ("localhost", "example.org")])
def test_each_route_gets_a_test_alert(monkeypatch, own, hello):
    monkeypatch.setenv(receivers.WEBHOOK_TOKEN, "word")
    monkeypatch.setattr(socket, "getfqdn", lambda *_: own)
    with listening(Hook) as (web, posts), listening(Mail) as (smtp, said):
        found = findings(webhook=f"http://{web}/hook", heartbeat=f"http://{web}/beat", email="a@example.org", smtp=smtp)
    assert [finding.level for finding in found] == ["ok"] * 3
    assert [post[:2] for post in posts] == [("/hook", "Bearer word"), ("/beat", None)]
    assert posts[0][2]["alerts"][0]["labels"]["alertname"] == "Test"
    assert said[0] == f"ehlo {hello}" and "Subject: audit-fleet amazon: Test" in said


def test_a_route_that_fails_is_named_without_its_secret():
    with listening(Hook) as (web, _), listening(Mail) as (smtp, _), socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        beat = f"http://127.0.0.1:{closed.getsockname()[1]}/s3cret"
        found = findings(
            webhook=f"http://{web}/gone-s3cret", heartbeat=beat, email="a@example.org, nobody@example.org", smtp=smtp
        )
    assert [finding.level for finding in found] == ["failed"] * 3
    assert all(words in each.found for words, each in zip(("404", "nobody@", "reached"), found, strict=True))
    assert "s3cret" not in "".join(map(str, found))
