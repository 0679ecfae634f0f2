"""A small HTTPS site on loopback, and real sidecars in front of it."""

import http.client
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from types import SimpleNamespace

import pytest
import trustme
from warcio.archiveiterator import ArchiveIterator

from fleet.sites import Scope
from fleet.wire.authority import new_authority
from fleet.wire.configs import sidecar_config
from fleet.wire.loopback import BlockingLink, LoopbackSidecar
from fleet.wire.target import Target
from proxy.config import split_address

TOKEN = "token-of-the-test"
PASSWORD = 'Marker7 p&ss"wö/rd'
SCOPE = Scope(
    hosts=("site.test", "wrong-name.test"),
    wildcards=("*.media.test",),
    forbidden=(r"^POST https://site\.test/checkout", r" buy-now$"),
    private=(r"^POST .*/signin",),
    media=(r"/stream",),
)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        seen = SimpleNamespace(at=time.time(), path=self.path, headers=self.headers, peer=self.client_address)
        seen.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(seen)
        page = self.server.pages.get(self.path.partition("?")[0], (200, {}, b"<title>Page</title><p>A page."))
        if page is None or callable(page):
            if page:
                page(self.wfile)
            self.close_connection = True
            return
        status, headers, body = page
        chunks = body if isinstance(body, list) else [body]
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", **headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(sum(map(len, chunks))))
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(chunk)

    do_POST = do_GET

    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def site():
    """`pages` maps a path to (status, headers, body), to None to hang up, or to a function that writes the raw reply.

    `seen` lists what arrived.
    """
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("site.test", "*.media.test", "other.test").configure_cert(context)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    server.handle_error = lambda *_: None
    server.pages, server.seen = {}, []
    server.hits = lambda path: [request for request in server.seen if request.path == path]
    server.target = Target(stand_in=f"127.0.0.1:{server.server_port}", upstream_ca=authority.cert_pem.bytes().decode())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


class Wire:
    """A sidecar, its link with blocking calls (`wire.arm(...)`), and a client."""

    token, password = TOKEN, PASSWORD

    def __init__(self, folder, **options):
        key, self.ca = new_authority()
        config = sidecar_config(name="p1", token=TOKEN, ca=key, secrets=[PASSWORD], **{"scope": SCOPE, **options})
        self.sidecar = LoopbackSidecar(folder, config, source="127.0.0.7")
        self.channel, self.pool = BlockingLink(self.sidecar.pair, TOKEN), ThreadPoolExecutor()
        self.sidecar.wait_until_listening()

    def __getattr__(self, name):
        return lambda *args: self.channel.wait(getattr(self.channel.link, name)(*args))

    def restart(self):
        self.sidecar.kill()
        self.sidecar.start()
        self.sidecar.wait_until_listening()

    def connect(self, host="site.test", port=443):
        context = ssl.create_default_context(cadata=self.ca)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        connection = http.client.HTTPSConnection(*split_address(self.sidecar.proxy), context=context, timeout=60)
        connection.set_tunnel(host, port)
        return connection

    def send(self, path, body=None, headers=(), host="site.test", port=443):
        connection = self.connect(host, port)
        try:
            connection.request("GET" if body is None else "POST", path, body, {"Host": host, **dict(headers)})
            response = connection.getresponse()
            return SimpleNamespace(
                status=response.status, refused=response.headers["Fleet-Refused"], body=response.read()
            )
        finally:
            connection.close()

    def send_later(self, path, body=None):
        return self.pool.submit(self.send, path, body)

    def drain(self):
        warc = b""
        while (spooled := self.spooled(0)).warc:
            warc += spooled.warc
            self.forget(spooled.cursor, None)
        return warc

    def records(self):
        return [
            SimpleNamespace(warc=record.rec_headers, http=record.http_headers, body=record.raw_stream.read())
            for record in ArchiveIterator(BytesIO(self.drain()), check_digests="raise")
        ]

    def end(self):
        self.sidecar.kill()
        self.channel.close()
        self.pool.shutdown()


@pytest.fixture(scope="session")
def new_wire(site, tmp_path_factory):
    made = []

    def make(**options):
        made.append(Wire(tmp_path_factory.mktemp("sidecar"), **{"target": site.target, **options}))
        return made[-1]

    yield make
    for each in made:
        each.end()


@pytest.fixture(scope="session")
def shared_wire(new_wire):
    return new_wire()


@pytest.fixture
def wire(shared_wire, site):
    shared_wire.drain()
    site.seen.clear()
    return shared_wire
