"""Hands a request from Hypercorn to aiohttp, for which stand-ins are written and which speaks only HTTP/1.1."""

import asyncio
import socket
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

import h11

HOP_BY_HOP = frozenset({b"connection", b"keep-alive", b"transfer-encoding", b"expect"})


async def read_body(receive: Any) -> bytes | None:
    """None if the client left before it had sent all."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message["body"]
        if not message["more_body"]:
            return bytes(body)
    return None


async def forward(
    server: Callable[[], asyncio.Protocol], scope: Any, body: bytes, added: Mapping[bytes, bytes], send: Any
) -> None:
    """The answer is passed on as it comes. Raises ConnectionError if the stand-in hangs up before its end."""
    near, far = socket.socketpair()
    await asyncio.get_running_loop().connect_accepted_socket(server, far)
    reader, writer = await asyncio.open_connection(sock=near)
    added = {**added, b"content-length": b"%d" % len(body)}
    headers = [(name, value) for name, value in scope["headers"] if name not in HOP_BY_HOP and name not in added]
    target = scope["raw_path"] + (b"?" + scope["query_string"] if scope["query_string"] else b"")
    client = h11.Connection(h11.CLIENT)
    with closing(writer):
        request = h11.Request(method=scope["method"], target=target, headers=[*headers, *added.items()])
        for part in (request, h11.Data(body), h11.EndOfMessage()):
            writer.write(client.send(part) or b"")
        while not isinstance(event := await _next_event(client, reader), h11.EndOfMessage):
            if isinstance(event, h11.Response):
                kept = [(name, value) for name, value in event.headers if name not in HOP_BY_HOP]
                await send({"type": "http.response.start", "status": event.status_code, "headers": kept})
            elif isinstance(event, h11.Data):
                await send({"type": "http.response.body", "body": bytes(event.data), "more_body": True})
        await send({"type": "http.response.body", "body": b""})


async def _next_event(client: h11.Connection, reader: asyncio.StreamReader) -> object:
    try:
        while (event := client.next_event()) is h11.NEED_DATA:
            client.receive_data(await reader.read(2**18))
    except h11.RemoteProtocolError as error:
        raise ConnectionError from error
    return event
