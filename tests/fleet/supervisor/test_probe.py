"""The probe, on real sockets."""

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from fleet.supervisor.probe import USER_AGENT, Failure, probe
from fleet.wire.target import Target

pytestmark = pytest.mark.chaos
PINNED = Target(pins={"shop.test": "127.0.0.1"})


@pytest.fixture
async def server():
    async def answer(request):
        assert (request.headers["User-Agent"], request.headers.get("Cookie")) == (USER_AGENT, None)
        status = int(request.path[1:])
        return web.Response(status=status, headers={"Retry-After": "7"} if status == 429 else {})

    async with RawTestServer(answer, host="127.0.0.1") as running:
        yield running


@pytest.mark.parametrize(
    ("status", "failure"),
    [
        (200, None),
        (404, None),
        (503, Failure("shop.test answers 503")),
        (429, Failure("shop.test answers 429", retry_after_s=7)),
        (421, Failure("shop.test answers 421", dead_address=True)),
    ],
)
async def test_an_answer(server, status, failure):
    assert await probe(f"http://shop.test:{server.port}/{status}", PINNED) == failure


async def test_no_answer(server, free_port):
    assert await probe(f"http://shop.test:{free_port}/", PINNED) == Failure("shop.test cannot be reached", True)
    assert await probe(f"http://other.test:{server.port}/200", PINNED) == Failure("other.test cannot be reached", True)
    assert (await probe(f"https://shop.test:{server.port}/200", PINNED)).dead_address


async def test_a_dead_proxy_is_named_without_its_password(free_port):
    failure = await probe("https://shop.test/", PINNED, f"http://user:secret@127.0.0.1:{free_port}")
    assert failure == Failure("the proxy 127.0.0.1 cannot be reached")
