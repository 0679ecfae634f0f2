"""The device that a puppet's browser emulates, and the position that it gives to pages."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from fleet.base.section import Section

Size = Annotated[str, Field(pattern=r"^[1-9]\d{2,3}x[1-9]\d{2,3}$")]
Line = Annotated[str, Field(pattern=r"^[!-~]([ -~]*[!-~])?$", max_length=300)]


class Device(Section):
    """What the browser says of the device that it runs on. It is still Firefox, and still says that it is automated."""

    screen: Size | None = None
    """Width and height in CSS pixels, such as "412x915". The page fills it, and `window` is not used."""
    pixel_ratio: Annotated[float, Field(ge=0.5, le=5)] | None = None
    """The screen's own pixels for each CSS pixel."""
    touch: bool = False
    """A touch screen and no mouse."""
    user_agent: Line | None = None
    """The User-Agent header, and what scripts read of it. "{version}" stands for Firefox's version."""
    platform: Line | None = None
    """What scripts read as `navigator.platform`, such as "MacIntel"."""


class Position(Section):
    """What a page is told when it asks the browser where it is. The puppet's network address stays as it is."""

    latitude: Annotated[float, Field(ge=-90, le=90)]
    """In degrees; south is negative."""
    longitude: Annotated[float, Field(ge=-180, le=180)]
    """In degrees; west is negative."""
    accuracy_m: Annotated[float, Field(gt=0, le=1_000_000)] = 50
    """How exact the position is said to be, in metres."""


def _firefox_on(system: str, gecko: str = "20100101") -> str:
    return f"Mozilla/5.0 ({system}; rv:{{version}}) Gecko/{gecko} Firefox/{{version}}"


def _android(form: str, screen: str, pixel_ratio: float) -> Device:
    agent = _firefox_on(f"Android 14; {form}", "{version}")
    return Device(screen=screen, pixel_ratio=pixel_ratio, touch=True, user_agent=agent, platform="Linux armv81")


DEVICES = {
    "linux": Device(),
    "windows": Device(user_agent=_firefox_on("Windows NT 10.0; Win64; x64"), platform="Win32"),
    "mac": Device(user_agent=_firefox_on("Macintosh; Intel Mac OS X 10.15"), platform="MacIntel"),
    "phone": _android("Mobile", "412x915", 2.625),
    "tablet": _android("Tablet", "800x1280", 2),
}


def _preset(written: Any) -> Any:
    if not isinstance(written, str):
        return written
    if written.strip().lower() not in DEVICES:
        raise ValueError(f"name one of {', '.join(DEVICES)}, or write a table of {', '.join(Device.model_fields)}")
    return DEVICES[written.strip().lower()]


NamedDevice = Annotated[Device, BeforeValidator(_preset, json_schema_input_type=Device | str)]
