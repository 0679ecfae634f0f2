"""The sidecar's rules, without sockets."""

import gzip
import html
import json
from urllib.parse import quote, quote_plus

import brotli
import pytest
import trustme
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from fleet.wire.target import Target
from proxy import bodies, hold
from proxy.guard import Guard, Refusal
from proxy.pins import Pins
from proxy.scrub import Scrubber
from proxy.store.database import Store
from proxy.store.ledger import Ledger


@pytest.fixture
def store():
    return Store(":memory:")


@pytest.mark.parametrize("host", ["10.0.0.1", "0x7f.1", "2130706433", "::1"])
def test_an_address_is_no_host_even_when_listed(host):
    guard = Guard({"hosts": ["10.0.0.1", "2130706433"], "wildcards": ["*.1"]})
    assert guard.check_destination(host, 443) is Refusal.HOST


def test_a_forbidden_pattern_covers_plain_http():
    guard = Guard({"hosts": ["a.test"], "forbidden": [r"^POST https://a\.test/buy"]})
    assert guard.check_request("POST", "http://a.test/buy") is Refusal.FORBIDDEN
    assert guard.check_request("GET", "http://a.test/buy") is None


async def test_only_a_wildcard_is_resolved_once_and_never_to_a_private_address(store):
    asked, guard = [], Guard({"hosts": ["a.test"], "wildcards": ["*.media.test"]})

    async def resolve(host):
        asked.append(host)
        return ["127.0.0.1", "10.0.0.1", "224.0.0.1", *(["8.8.8.8"] if host == "good.media.test" else [])]

    for _ in range(2):
        assert await Pins(store, guard, {}, resolve=resolve).route("good.media.test", 443) == ("8.8.8.8", 443)
    for host in ("bad.media.test", "a.test", "other.test"):
        with pytest.raises(OSError):
            await Pins(store, guard, {}, resolve=resolve).route(host, 443)
    assert asked == ["good.media.test", "bad.media.test"]


async def test_a_hold_fails_when_the_supervisor_is_silent(store, monkeypatch):
    monkeypatch.setattr(hold, "SILENCE_S", 0.05)
    assert await hold.Hold(Ledger(store)).keep(lambda: False) is Refusal.NO_SUPERVISOR


def test_cursors_grow_in_a_new_spool(store):
    store.spool("a", b"old")
    cursor, anew = store.batch(0).cursor, Store(":memory:")
    anew.spool("a", b"new")
    assert anew.batch(cursor).warc == b"new"


@pytest.mark.parametrize(
    ("name", "pack"),
    [("gzip", gzip.compress), ("br", lambda data: brotli.compress(data, quality=4)), ("zstd", zstandard.compress)],
)
def test_bodies_are_decoded_up_to_the_limit(name, pack, monkeypatch):
    monkeypatch.setattr(bodies, "BODY_LIMIT", 10_000)
    assert bodies.decode(pack(b"ab" * 5000), name) == b"ab" * 5000
    with pytest.raises(bodies.TooLarge):
        bodies.decode(pack(b"ab" * 5001), name)
    with pytest.raises(bodies.Undecodable):
        bodies.decode(b"\xff" * 50, name)
    packed = pack(bytes(range(256)) * 3)
    for length in range(1, len(packed)):
        with pytest.raises(bodies.Undecodable):
            bodies.decode(packed[:length], name)


def test_a_live_run_trusts_the_public_authorities_and_its_own_and_a_rehearsal_only_its_own():
    own = trustme.CA().cert_pem.bytes().decode()
    targets = Target(), Target(upstream_ca=own), Target(stand_in="127.0.0.1:1", upstream_ca=own)
    public, live, rehearsal = (target.ssl_context().cert_store_stats()["x509"] for target in targets)
    assert public > 50 and (live, rehearsal) == (public + 1, 1)


@given(st.text(st.characters(codec="utf-8"), max_size=8))
def test_a_secret_is_found_in_every_spelling(middle):
    secret = f"Qq{middle}Zz"
    spellings = [
        secret,
        quote(quote(secret)),
        quote_plus(secret),
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
        html.escape(secret),
    ]
    assert [Scrubber([secret]).text(f"<{each}>") for each in spellings] == ["<[secret]>"] * 6
