"""A puppet's settings."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from fleet.base.device import NamedDevice, Position, Size
from fleet.base.section import Name, Section, Zone


class Settings(Section):
    """What can differ between arms. A site adds its own settings (such as `location`) under `site`."""

    account: Literal["full", "cookies", "clear"] = "cookies"
    """Signed in; signed out with cookies kept; or signed in, with watch history deleted before the seed."""
    consent: Literal["accept", "reject"] = "accept"
    """The answer to a cookie or consent page."""
    language: Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$")] = "en-US"
    """The language that the browser asks sites for."""
    timezone: Zone | None = None
    """The browser's time zone; the experiment's unless set."""
    window: Size = "1366x768"
    """The width and height of the browser's window and screen, unless `device` has a screen."""
    device: NamedDevice | None = None
    """The device that the browser emulates: "linux" (no change), "windows", "mac", "phone", "tablet", or a table."""
    position: Position | None = None
    """Where the browser says that it is, to pages that ask. Without it they get no answer."""
    proxy: Name | None = None
    """The name of a group of upstream proxies in the file that `files.proxies` names."""
    activity: Name | None = None
    """What a search audit's puppet does with each item of its treatment."""
    treatment: Name | None = None
    """The list of `search.items` that the puppet acts on."""
    training: Name | None = None
    """The list of `tree.training` that the puppet watches first."""
    seed_video: Name | None = None
    """The entry of `tree.seeds` that the walk starts from."""
    watch: Annotated[str, Field(pattern=r"^(100|[1-9]\d?)%$|^[1-9]\d{0,4}s$")] = "100%"
    """How much of each video is played: a share ("50%") or seconds ("30s")."""
    training_watch: Annotated[str, Field(pattern=r"^(100|[1-9]\d?)%$|^[1-9]\d{0,4}s$")] | None = None
    """The same for training videos, where it differs from `watch`."""
    interaction: Literal["get", "click"] = "get"
    """Whether a recommendation's URL is loaded or its link clicked."""
    site: dict[str, Any] = {}
    """The site's own settings."""
    variables: dict[str, Any] = {}
    """Any other key is a variable, which steps use as "{name}"."""

    @model_validator(mode="before")
    @classmethod
    def _gather_variables(cls, written: Any) -> Any:
        if not isinstance(written, dict) or not (others := written.keys() - cls.model_fields.keys()):
            return written
        variables = {**written.get("variables", {}), **{key: written[key] for key in sorted(others)}}
        return {key: value for key, value in written.items() if key not in others} | {"variables": variables}

    @property
    def signed_in(self) -> bool:
        return self.account != "cookies"
