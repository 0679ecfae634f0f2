import base64
import gzip
import html
import json
import ssl
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import pytest
import urllib3
from hypothesis import given
from hypothesis import strategies as st

from fleet.errors import UserError
from fleet.export.share.bundle import export_shareable
from fleet.export.share.cleaning import Cleaner, Telltales
from fleet.export.share.known import KnownValues
from fleet.rehearsal.serve import running
from fleet.sites import find_site
from fleet.store.captures import read_warc, unpack
from fleet.store.journal import Event
from fleet.store.private import Private, private_folder

SITE = "https://www.amazon.com"
NAME, EMAIL, PASSWORD = "Zoë O'Markerson", "mailmarker+1@example.org", "pass word/markerpw!"
COOKIE, BEARER = "markercookie/7+Qx91=", "markerbearer0123"


def search_page(experiment, folder):
    with running(experiment, folder) as shop:
        host, port = shop.address.split(":")
        trust, name = ssl.create_default_context(cadata=shop.ca), "www.amazon.com"
        with urllib3.HTTPSConnectionPool(host, int(port), ssl_context=trust, server_hostname=name) as pool:
            return pool.request("GET", "/s?k=vaccine", headers={"Host": name}).data


@pytest.mark.slow
def test_no_marker_survives_and_the_results_do(scribe, tmp_path):
    run, (first, second, _) = scribe.run, scribe.searches
    private = Private.load(private_folder(run.manifest.id))
    private.accounts = {"p01": {"email": EMAIL, "password": PASSWORD}}
    private.save(private_folder(run.manifest.id))
    site, plain = find_site("amazon"), search_page(run.experiment, tmp_path / "shop")
    items = site.parse(plain).lists[0].items
    greeting = f'Hello, {html.escape(NAME)}</span><a id="nav-item-signout"></a><span>'
    page = plain.replace(b"Hello, sign in", greeting.encode()).replace(
        b"Go", f"Go {quote(COOKIE, safe='')}".encode(), 1
    )
    secrets = [NAME, EMAIL, PASSWORD, COOKIE, BEARER]
    hidden = base64.b64encode(b"\x0a\x0b" + COOKIE.encode() + b"tail").decode()
    echo = json.dumps({"all": secrets, "again": json.dumps(secrets), "in": hidden, "csrfToken": "markertoken"}).encode()
    url = f"{SITE}/echo?" + "&".join(f"v={quote(secret, safe='')}" for secret in secrets)
    # The cookie is first seen as one a step after it stood in bodies and addresses.
    early = scribe.flow("p01", first, url, body=echo, sent=[("Referer", url)], form=b"password=typedmarker&a=b")
    early += scribe.flow("p01", first, f"{SITE}/log", form=gzip.compress(COOKIE.encode(), 0))
    scribe.store(first, {"p01": early}, page)
    sent = [
        ("Cookie", f'at="{COOKIE}"; last={items[0].id}; s=featured; tiny=mrk'),
        ("Authorization", f"Bearer {BEARER}"),
    ]
    late = scribe.flow("p02", second, f"{SITE}/", sent=sent, got=[("Set-Cookie", "x=markerset99; Secure")])
    scribe.store(second, {"p02": late}, also=[first])
    detail = f"{NAME} <{EMAIL}> {run.folder}/x /home/markeruser/log {run.experiment.alerts.webhook} markerset99"
    with run.journal.transaction():
        run.journal.add_events(1.0, [Event("restart", detail)])

    out = tmp_path / "shared"
    export_shareable(run.folder, out)

    files = {p: read_warc(p) if p.suffix == ".zst" else p.read_bytes() for p in out.rglob("*") if p.is_file()}
    everything = b"".join(files.values()).lower()
    for marker in ("marker", "mrk", "screenshot:", str(tmp_path), hidden[8:24]):
        assert marker.lower().encode() not in everything
    assert b"cannot promise" in files[out / "README.txt"]
    pages = pd.read_csv(out / "pages.csv")
    assert set(pages["sort"]) == {"featured"}
    warc = files[out / pages["capture"][0]]
    assert site.parse(unpack(warc)["p01"].report.documents[0]).lists[0].items == items
    assert list(pd.read_csv(out / "items.csv", dtype=str)["item"]) == [item.id for item in items] * 2
    assert json.loads(warc[warc.index(b'{"all"') :].partition(b"\r\n")[0])["all"] == ["[secret]"] * 5
    (tmp_path / "shared.warc").write_bytes(warc)
    subprocess.run([Path(sys.executable).with_name("warcio"), "check", tmp_path / "shared.warc"], check=True)
    with pytest.raises(UserError, match="not an empty folder"):
        export_shareable(run.folder, out)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '<input value="a b" type=hidden name="anti-csrftoken-a2z">',
            '<input value="S" type=hidden name="anti-csrftoken-a2z">',
        ),
        (
            "{&quot;sessionId&quot;:&quot;12-3&quot;,&quot;a&quot;:1}",
            "{&quot;sessionId&quot;:&quot;S&quot;,&quot;a&quot;:1}",
        ),
        (r'"{\"xsrf_token\": \"QU\/F=\"}"', r'"{\"xsrf_token\": \"S\"}"'),
        (r'"/a?token=x%2By\u0026k=1" /b?u=%3Fauth%3Dxy%26k%3D1', r'"/a?token=S\u0026k=1" /b?u=%3Fauth%3DS%26k%3D1'),
        (r'"To:\nsome.one@mail.example.org\u003cb@example.org"', r'"To:\nS\u003cS"'),
        ("?to=a%2Bb%40example.org&x=%20c%40example.org", "?to=S&x=%20S"),
        (r"Alex, Alexa, \u003eAlex, %20Alex, McAlex, Alex@example.org", r"S, Alexa, \u003eS, %20S, McAlex, S"),
        ('{"time": 1735123456}', '{"time": 1111111111}'),
        ('"author":"Kim" logo@2x.png /@a.handle <b>Token: a novel</b> "token":"" USD', None),
    ],
)
def test_what_goes_and_what_stays(before, after):
    cleaner = Cleaner(Telltales({"1735123456", "USD"}, {"Alex"}), find_site("amazon"))
    assert cleaner.text(before).replace("[secret]", "S") == (after or before)


@given(st.lists(st.text("abcXYZ019/+=-.:é ", min_size=8, max_size=30), min_size=1, max_size=4), st.integers(0, 9))
def test_a_known_value_goes_in_any_usual_encoding(values, offset):
    known = KnownValues(values)
    for value in (value for value in values if not value.isdigit()):
        for spelt in (value, quote(value, safe=""), json.dumps(value)[1:-1], quote(quote(value, safe=""))):
            assert b"[secret]" in known.remove(f"{'#' * offset}{spelt}".encode())


def test_the_video_site_names_its_viewer():
    body = rb'{"accountName":{"simpleText":"Zo\u00eb M"},"channelHandle":{"runs":[{"text":"@zm"}]},'
    body += b'"remoteHost":"192.0.2.7"}'
    assert set(find_site("youtube").identities(body)) == {"Zoë M", "@zm", "192.0.2.7"}


@pytest.mark.parametrize("name", ["amazon", "youtube"])
@pytest.mark.slow
def test_real_pages_give_the_same_results_once_cleaned(real, name):
    site, pages = find_site(name), sorted((real / name / "pages").glob("*.[hj]*.gz"))
    bodies = [gzip.decompress(path.read_bytes()) for path in pages]
    words = {word for body in bodies for word in site.identities(body)}
    assert "Alex" in words if name == "amazon" else words
    cleaner = Cleaner(Telltales(set(), words), site)
    for path, body in zip(pages, bodies, strict=True):
        before, after = site.parse(body), site.parse(cleaner.data(body))
        places = [[(i.id, i.ranked) for shown in page.lists for i in shown.items] for page in (before, after)]
        assert (after.outcome, places[1]) == (before.outcome, places[0]), path.name
