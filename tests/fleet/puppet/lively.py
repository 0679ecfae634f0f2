"""A site on loopback whose lists are filled by whatever script a test gives it."""

import json
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import trustme

PAGE = """<!doctype html><link rel=icon href="data:,"><style>li {height: 90px} footer {height: 2500px}</style>
<body><ul></ul><div id=below></div><footer></footer><script>
const list = document.querySelector("ul"), range = (from, to) => Array.from({length: to - from}, (_, n) => from + n);
const add = ids => ids.forEach(id => list.insertAdjacentHTML("beforeend", `<li class=card data-id=${id}>${id}</li>`));
const load = (from, to, more = "") => fetch(`/items?from=${from}&to=${to}${more}`).then(r => r.json()).then(add);
const atBelow = then => new IntersectionObserver(([seen]) => seen.isIntersecting && then()).observe(below);
%s</script></body></html>"""


class Handler(SimpleHTTPRequestHandler):
    """`/items` gives a range as JSON, after `wait` seconds, with `status`. `/events` and `/hold` never end."""

    def do_GET(self):
        address = urlsplit(self.path)
        asked = dict(parse_qsl(address.query))
        self.server.seen.append(self.path)
        self.server.accepted = self.headers["Accept-Encoding"], self.headers["Available-Dictionary"]
        self.server.agents[address.path] = self.headers["User-Agent"]
        ids = list(range(int(asked.get("from", 0)), int(asked.get("to", 0))))
        with suppress(OSError):
            if page := self.server.pages.get(address.path):
                self.answer(*(page if isinstance(page, tuple) else (200, "text/html", page)))
            elif address.path == "/items":
                self.server.closing.wait(float(asked.get("wait", 0)))
                self.answer(int(asked.get("status", 200)), "application/json", json.dumps(ids))
            elif address.path == "/events":
                self.answer(200, "text/event-stream", "data: hello\n\n")
                self.server.closing.wait()
            elif address.path == "/hold":
                self.server.closing.wait()
            else:
                super().do_GET()

    def do_POST(self):
        self.server.seen.append(f"POST {self.path}")
        self.answer(204, "text/plain", "")

    def answer(self, status, kind, text, headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Cache-Control": "no-store", **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


@contextmanager
def lively_site(folder):
    """`pages` maps a path to its HTML, or to the arguments of `answer`. Other paths are files of the folder."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("lively.test").configure_cert(context)
    with ThreadingHTTPServer(("127.0.0.1", 0), lambda *args: Handler(*args, directory=folder)) as server:
        server.pages, server.seen, server.closing = {}, [], threading.Event()
        server.agents = {}
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        server.authority = authority.cert_pem.bytes().decode()
        server.host = f"lively.test:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
