"""Replies as real servers send them: in pieces, with extras, and cut off."""

import gzip
import http.client
import threading
import time
import zlib

import pytest

from fleet.wire.link import Arming
from fleet.wire.records import responses

pytestmark = pytest.mark.chaos

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n"
EVENTS = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n" + CHUNKED


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


@pytest.fixture
def step(wire, request):
    wire.arm(Arming(name := request.node.name, name, "/key"))
    wire.release(time.time())
    return name


@pytest.fixture
def begun(wire, site, step):
    """Asks for a reply whose second part the site keeps back until `go_on` is set."""
    connection, go_on = wire.connect(), threading.Event()

    def begin(first, second=b""):
        site.pages["/key"] = lambda out: (out.write(first), go_on.wait(60), out.write(second))
        connection.request("GET", "/key")
        return connection.getresponse(), connection, go_on

    yield begin
    go_on.set()
    connection.close()


@pytest.mark.parametrize("head", [OK + CHUNKED, EVENTS], ids=["chunks", "events"])
def test_a_reply_is_passed_on_as_it_comes_and_stored_whole(wire, step, begun, head):
    reply, _, go_on = begun(head + chunk(b"one"), chunk(b"two") + chunk(b""))
    assert reply.read(3) == b"one"
    go_on.set()
    assert reply.read() == b"two"
    assert [(each.body, each.cut) for each in responses(wire.drain(), step)] == [(b"onetwo", False)]


@pytest.mark.parametrize(
    "raw",
    [
        b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" * 2 + OK + b"Content-Length: 4\r\n\r\npage",
        OK + CHUNKED + chunk(b"page") + b"0\r\nServer-Timing: all;dur=1\r\n\r\n",
        OK + b"Content-Encoding: deflate\r\n" + CHUNKED + chunk(zlib.compress(b"page")[2:-4]) + chunk(b""),
        OK + b"\r\npage",
    ],
    ids=["hints", "trailers", "raw deflate", "ended by closing"],
)
def test_an_unusual_reply_is_read(wire, site, step, raw):
    site.pages["/key"] = lambda out: out.write(raw)
    assert wire.send("/key").status == 200
    assert [(each.status, each.body, each.cut) for each in responses(wire.drain(), step)] == [(200, b"page", False)]
    assert [each.status for each in wire.close(step).sent] == [200]


@pytest.mark.parametrize(
    "raw", [OK + b"Content-Length: 99\r\n\r\nhalf", OK + CHUNKED + chunk(b"half"), OK + CHUNKED], ids=range(3)
)
def test_a_body_that_breaks_off_is_broken_for_the_browser_and_for_readers(wire, site, step, raw):
    site.pages["/key"] = lambda out: out.write(raw)
    with pytest.raises((ConnectionError, http.client.IncompleteRead)):
        wire.send("/key")
    assert b"WARC-Truncated: disconnect" in (warc := wire.drain())
    assert [(each.role, each.body, each.cut) for each in responses(warc, step)] == [("key", b"", True)]


def test_a_compressed_body_without_its_end_is_cut(wire, site, step):
    site.pages["/key"] = 200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(range(256)) * 9)[:-20]
    wire.send("/key")
    assert [each.cut for each in responses(wire.drain(), step)] == [True]


def test_an_event_stream_that_the_browser_leaves_keeps_its_whole_events(wire, step, begun):
    reply, connection, _ = begun(EVENTS + chunk(b"data: 1\n\ndata: 2"))
    reply.read(16)
    connection.close()
    while b"Fleet-Error" not in (warc := wire.spooled(0).warc):
        time.sleep(0.02)
    assert responses(warc, step) == ()
    stored = wire.records()[1]
    assert (stored.body, stored.warc["Fleet-Cut"]) == (b"data: 1\n\n", "browser")


def test_a_page_that_the_sidecars_death_cut_is_marked(wire, step, begun):
    reply, _, _ = begun(OK + CHUNKED + chunk(b"half"))
    reply.read(4)
    wire.restart()
    assert [(each.role, each.cut) for each in responses(wire.drain(), step)] == [("key", True)]


def test_a_misdirected_request_has_not_left_and_its_pin_is_dead(wire, site, step):
    site.pages["/key"] = 421, {}, b""
    assert wire.send("/key").status == 421
    assert wire.send("/checkout", b"").refused
    assert wire.ledger(step).sent == () and "site.test" in wire.ledger(step).dead_pins
    del site.pages["/key"]
    assert wire.send("/key").status == 200
    assert "site.test" not in wire.ledger(step).dead_pins
    assert [(each.role, each.status) for each in responses(wire.drain(), step)] == [("key", 200)]
