"""The agent's end of the control channel. The standard library's server, as forty of these share a machine."""

import hmac
import json
import logging
import socketserver
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler

from fleet.agent.agent import Agent

CALLS = ("ready", "begin", "report", "forget", "hand_over", "mark", "memory")


class AgentServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, address: str, agent: Agent, token: str) -> None:
        host, _, port = address.rpartition(":")
        super().__init__((host, int(port)), _Handler)
        self.agent, self.authorization = agent, f"Bearer {token}".encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: AgentServer

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        self._answer(HTTPStatus.OK if self.path == "/health" else HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        name = self.path.removeprefix("/")
        if not hmac.compare_digest(self.headers.get("Authorization", "").encode(), self.server.authorization):
            return self.send_error(HTTPStatus.UNAUTHORIZED)
        if name not in CALLS:
            return self.send_error(HTTPStatus.NOT_FOUND)
        try:
            answer = getattr(self.server.agent, name)(
                **json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            )
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed", name)
            return self._answer(HTTPStatus.INTERNAL_SERVER_ERROR, f"{type(error).__name__}: {error}".encode())
        return self._answer(HTTPStatus.OK, answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _answer(self, status: HTTPStatus, body: bytes = b"") -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
