"""A search's order and filters: how they are asked for, and how the page shows which are in force."""

import base64
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urlencode

from fleet.sites.youtube.data import dig, entries, string, text, under
from fleet.sites.youtube.ids import ORIGIN

# The site has ignored the orders by date and by rating since February 2026.
OPTIONS = {
    "sort": {"relevance": 0, "popularity": 3},
    "uploaded": {"any": 0, "today": 2, "week": 3, "month": 4, "year": 5},
    "type": {"any": 0, "videos": 1},
    "length": {"any": 0, "short": 4, "medium": 5, "long": 2},
}
# `sp` is a protocol buffer: the order, then a message of filters. Our values each take one byte.
_SP = re.compile(rb"(?:\x08(.))?(?:\x12.(?:\x08(.))?(?:\x10(.))?(?:\x18(.))?)?", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Searched:
    """What a page of results says of itself. `options` is empty if it has no dialog of filters.

    `corrected` is another spelling whose results it shows in place of the query's; `included`, beside them.
    """

    query: str | None
    options: Mapping[str, str]
    corrected: str | None
    included: str | None


def asked_options(args: Mapping[str, Any]) -> dict[str, str]:
    return {name: args.get(name, next(iter(values))) for name, values in OPTIONS.items()}


def search_url(args: Mapping[str, Any]) -> str:
    order, *filters = (OPTIONS[name][value] for name, value in asked_options(args).items())
    inner = b"".join(bytes((8 * field, value)) for field, value in enumerate(filters, 1) if value)
    sp = (bytes((8, order)) if order else b"") + (bytes((18, len(inner))) + inner if inner else b"")
    query = {"search_query": args["query"]} | ({"sp": quote(base64.b64encode(sp))} if sp else {})
    return f"{ORIGIN}/results?{urlencode(query)}"


def searched(data: Any) -> Searched | None:
    """The dialog's labels are in the page's language, so the options are read from its links.

    Each link changes one option and keeps the others, so what most of them hold is in force.
    """
    if not (results := dig(data, "contents.twoColumnSearchResultsRenderer")):
        return None
    dialog = under([dig(data, "header"), results], "searchFilterGroupRenderer")
    groups = [[dig(entry, "searchFilterRenderer") for entry in entries(group, "filters")] for group in dialog]
    links = [link for group in groups for each in group if (link := dig(each, "navigationEndpoint.searchEndpoint"))]
    options = {}
    if links:
        held = [Counter(values).most_common(1)[0][0] for values in zip(*map(_numbers, links), strict=True)]
        # The links may echo an option that was ignored. The orders come last, and relevance first among them.
        marked = [[dig(each, "status") == "FILTER_STATUS_SELECTED" for each in group] for group in groups]
        order = held[0] if not any(marked[-1][:1]) else 0
        filters = held[1:] if sum(map(any, marked[:-1])) >= sum(map(bool, held[1:])) else [0, 0, 0]
        for (name, values), number in zip(OPTIONS.items(), (order, *filters), strict=True):
            options[name] = next((value for value in values if values[value] == number), "other")
    corrected, included = (
        next((text(notice, "correctedQuery") for notice in under(results, key)), None)
        for key in ("showingResultsForRenderer", "includingResultsForRenderer")
    )
    return Searched(string(links, "0.query"), options, corrected, included)


def _numbers(link: Any) -> list[int]:
    try:
        found = _SP.match(base64.urlsafe_b64decode(unquote(string(link, "params") or "") + "=="))
    except ValueError:
        found = None
    return [byte[0] if byte else 0 for byte in found.groups()] if found else [0] * len(OPTIONS)
