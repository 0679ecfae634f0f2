"""A device and a position, as Firefox's preferences. So they also hold while a person has the profile."""

import json
from urllib.parse import quote

from fleet.base.device import Device, Position
from fleet.toolchain import FIREFOX

COARSE_POINTER = 1
ALLOW = 1
TOUCH_POINTS = 5


def device_prefs(device: Device) -> dict[str, bool | int | str]:
    prefs: dict[str, bool | int | str] = {}
    if device.user_agent:
        # Firefox tells sites its major version only.
        agent = device.user_agent.replace("{version}", FIREFOX.version.partition(".")[0] + ".0")
        system = agent.partition("(")[2].partition(")")[0].partition("; rv:")[0]
        prefs |= {
            "general.useragent.override": agent,
            "general.appversion.override": f"5.0 ({system.partition(';')[0].partition(' NT')[0]})",
            "general.oscpu.override": system.removeprefix("Macintosh; ").removeprefix("X11; "),
        }
    if device.platform:
        prefs["general.platform.override"] = device.platform
    if device.touch:
        prefs |= {
            "dom.w3c_touch_events.enabled": 1,
            "dom.w3c_touch_events.legacy_apis.enabled": True,
            "dom.maxtouchpoints.testing.value": TOUCH_POINTS,
            "ui.primaryPointerCapabilities": COARSE_POINTER,
            "ui.allPointerCapabilities": COARSE_POINTER,
        }
    return prefs


def position_prefs(position: Position) -> dict[str, bool | int | str]:
    """The location service that Firefox asks is a URL that holds its own answer, so no request leaves."""
    answer = {"location": {"lat": position.latitude, "lng": position.longitude}, "accuracy": position.accuracy_m}
    return {
        "geo.provider.network.url": "data:application/json," + quote(json.dumps(answer)),
        "geo.provider.testing": True,
        "geo.provider.use_geoclue": False,
        "geo.wifi.scan": False,
        "permissions.default.geo": ALLOW,
    }
