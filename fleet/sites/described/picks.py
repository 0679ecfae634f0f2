"""The values that a description's picks find in a page. Pure."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from fleet.sites.described.model import Pick
from fleet.sites.numbers import parse_count, parse_price, parse_rating


def texts(scope: LexborNode, pick: Pick) -> Iterator[str]:
    """From each element that has the attribute and matches the pattern."""
    css = pick.css or ("body" if scope.tag == "html" else None)
    for node in scope.css(css) if css else [scope]:
        whole = node.attributes.get(pick.attribute) if pick.attribute else node.text()
        if whole is not None and (found := re.search(pick.pattern or "(?s).*", " ".join(whole.split()))):
            yield found.group(1 if found.re.groups else 0)


def text(scope: LexborNode, pick: Pick | None) -> str | None:
    return next(texts(scope, pick), None) if pick else None


def value(scope: LexborNode, pick: Pick) -> str | float | None:
    written = text(scope, pick)
    if pick.number == "count":
        count = parse_count(written)
        return count.value if count else None
    if pick.number == "price":
        return parse_price(written)
    return parse_rating(written) if pick.number == "rating" else written
