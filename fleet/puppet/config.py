"""The puppet's config.json."""

from typing import Any

from pydantic import BaseModel, Field

from fleet.base.settings import Settings


class Listen(BaseModel):
    agent: str
    screen: str


class PuppetConfig(BaseModel):
    name: str
    token: str = Field(repr=False)
    ca: str
    site: str | dict[str, Any]
    settings: Settings
    proxy: str
    listen: Listen
    drain_s: float = 0
    """How long a task under way may go on once the puppet is told to stop."""
