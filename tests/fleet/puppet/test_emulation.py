"""A device and a position, by what a page sees in a real Firefox and what its server gets."""

import json

import pytest
from pydantic import ValidationError

from fleet.agent.throwaway import spare_puppet
from fleet.base.settings import Settings
from fleet.base.task import Task
from fleet.sites import find_site
from fleet.wire.target import Target
from tests.fleet.puppet.lively import lively_site

PAGE = """<!doctype html><link rel=icon href="data:,"><meta name=viewport content="width=device-width">
<body><ul></ul><div style="height: 3000px"></div>
<button id=go onclick="fetch('/go', {method: 'POST'}).then(() => this.id = 'done')">Go</button><script>
const media = query => matchMedia(query).matches, sizes = () => ({
  screen: [screen.width, screen.height], page: [innerWidth, innerHeight], outer: [outerWidth, outerHeight],
  ratio: devicePixelRatio, narrow: media("(max-width: 420px)"), upright: screen.orientation.type.startsWith("portrait"),
});
const seen = {
  agent: navigator.userAgent, platform: navigator.platform, automated: navigator.webdriver, ...sizes(),
  touch: ["ontouchstart" in window, navigator.maxTouchPoints > 0, media("(pointer: coarse)"), media("(hover: none)")],
};
const show = position => fetch("/items").then(() => document.querySelector("ul").innerHTML =
  `<li data-id=1>${JSON.stringify({...seen, position})}</li>`);
navigator.geolocation.getCurrentPosition(({coords}) => show([coords.latitude, coords.longitude, coords.accuracy]));
setTimeout(() => document.querySelector("li") || show(null), 1500);
</script></body></html>"""
SYDNEY = {"latitude": -33.8688, "longitude": 151.2093}


def seen_with(settings, folder):
    """What the page saw after a change of site, and so of process, and the user agents that the server got."""
    with lively_site(folder) as server:
        root, cards = f"https://{server.host}", {"list": "ul", "item": "li", "id": {"attribute": "data-id"}}
        server.pages |= {"/s": PAGE, "/item/1": PAGE}
        description = {"name": "lively", "hosts": [server.host], "results": cards | {"title": {}}}
        description |= {"search_url": root + "/s?q={query}", "item_url": root + "/item/{item}"}
        description["actions"] = {"keep": {"moves": [{"click": "#go"}], "check": "#done", "request": "^POST"}}
        target = Target(pins={"lively.test": "127.0.0.1"}, upstream_ca=server.authority)
        with spare_puppet(find_site(description), Settings.model_validate(settings), target) as puppet:
            assert puppet.do(Task("spare", "keep", {"item": "1"})).outcome == "ok"
            page = puppet.do(Task("spare", "search", {"query": "q", "sort": "featured", "top": 1}, "search"))
        return json.loads(page.ranked[0].title), set(server.agents.values())


@pytest.mark.browser
def test_a_phone_in_sydney_is_seen_as_one_and_as_automated(tmp_path):
    seen, agents = seen_with({"device": "phone", "position": SYDNEY}, tmp_path)
    assert agents == {seen.pop("agent")} == {"Mozilla/5.0 (Android 14; Mobile; rv:157.0) Gecko/157.0 Firefox/157.0"}
    assert seen == {
        **{size: [412, 915] for size in ("screen", "page", "outer")},
        **dict.fromkeys(("narrow", "upright", "automated"), True),
        "ratio": 2.625,
        "platform": "Linux armv81",
        "touch": [True] * 4,
        "position": [-33.8688, 151.2093, 50],
    }


@pytest.mark.browser
@pytest.mark.long
@pytest.mark.parametrize(
    ("device", "system", "screen"),
    [
        (None, "X11; Linux", [1366, 768]),
        ("mac", "Macintosh", [1366, 768]),
        ({"screen": "2560x1440", "user_agent": "Kiosk/{version} (Shop)"}, "Kiosk/157.0 (Shop)", [2560, 1440]),
    ],
)
def test_a_device_changes_only_what_it_names(tmp_path, device, system, screen):
    seen, agents = seen_with({"device": device}, tmp_path)
    assert agents == {seen["agent"]} and system in seen["agent"]
    assert (seen["screen"], seen["page"][0], seen["ratio"]) == (screen, screen[0], 1)
    assert (seen["automated"], seen["position"], seen["touch"][:3]) == (True, None, [False] * 3)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"device": "iphone"}, "name one of linux, windows, mac, phone, tablet"),
        ({"device": {"user_agent": "A\r\nCookie: b"}}, "device.user_agent"),
        ({"device": {"width": 400}}, "device.width"),
        ({"position": {"latitude": 151.2, "longitude": -33.9}}, "position.latitude"),
        ({"position": {"latitude": float("nan"), "longitude": 0}}, "position.latitude"),
    ],
)
def test_what_is_no_device_or_position_is_refused(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        Settings.model_validate(settings)
