"""Sites, found by entry point: the built-in ones and plug-ins alike."""

from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import Any

from fleet.errors import UserError
from fleet.sites.actions import Action, Argument
from fleet.sites.base import Activity, Evidence, KeyRequest, Response, Scope, Site

__all__ = ["Action", "Activity", "Argument", "Evidence", "KeyRequest", "Response", "Scope", "Site", "find_site"]

ENTRY_POINTS = "audit_fleet.sites"


def find_site(site: str | Mapping[str, Any]) -> Site:
    """The site that an experiment's `site` key names or describes."""
    if not isinstance(site, str):
        from fleet.sites.described.model import Description
        from fleet.sites.described.site import DescribedSite

        return DescribedSite(Description.model_validate(site))
    known = entry_points(group=ENTRY_POINTS)
    if site not in known.names:
        raise UserError(f"no site is called {site!r}; there are {', '.join(sorted(known.names))}")
    found: Site = known[site].load()()
    return found
