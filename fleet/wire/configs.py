"""The supervisor's part of a pair's two configurations. The engine adds the addresses."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from fleet.base.settings import Settings
from fleet.sites.base import Scope
from fleet.wire.target import Target


def sidecar_config(
    *,
    name: str,
    token: str,
    ca: str,
    target: Target,
    scope: Scope,
    secrets: Iterable[str] = (),
    requests: int | None = None,
    end: float | None = None,
    upstream_proxy: str | None = None,
) -> dict[str, Any]:
    """`ca` is the authority's key and certificate; `requests` is this puppet's budget for the whole run."""
    return {
        "name": name,
        "token": token,
        "ca": ca,
        "target": target.model_dump(mode="json"),
        "scope": {field: list(values) for field, values in asdict(scope).items()},
        "secrets": list(secrets),
        "limits": {"requests": requests, "end": end},
        "upstream_proxy": upstream_proxy,
    }


def puppet_config(
    *, name: str, token: str, ca: str, site: str | Mapping[str, Any], settings: Settings
) -> dict[str, Any]:
    """`ca` is the authority's certificate alone."""
    if "PRIVATE KEY" in ca:
        raise ValueError("a puppet must not be given the authority's key")
    return {"name": name, "token": token, "ca": ca, "site": site, "settings": settings.model_dump(mode="json")}
