import asyncio
import socket

from proxy import elapsed
from proxy.valve import Valve, ValvedTransport


async def test_bytes_wait_for_the_instant_and_those_of_an_ended_connection_are_dropped():
    valve, loop = Valve(), asyncio.get_running_loop()
    (near, far), (doomed, unreached) = socket.socketpair(), socket.socketpair()
    kept, ended = [(await loop.create_connection(asyncio.Protocol, sock=each))[0] for each in (near, doomed)]
    opened = valve.shut_until(at := elapsed.now() + 0.3)
    for transport in (kept, ended):
        ValvedTransport(transport, valve).write(b"request")
    ended.close()
    assert valve.waiting[kept] == b"request"
    assert await opened >= at
    with far, unreached:
        assert (far.recv(99), unreached.recv(99), len(valve.dropped)) == (b"request", b"", 1)
    kept.close()
