"""The JSON that pages embed and the site's API returns."""

import gc
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

MAX_DEPTH = 200


class UnknownLayout(Exception):
    """The page cannot be read in full. The message says what stood in the way."""


class CutShort(UnknownLayout):
    """The page or reply ends before its end."""


def decode(source: str, start: int = 0) -> Any:
    """The one JSON value that begins at `start`, whatever follows it. Raises ValueError if there is none."""
    too_deep = UnknownLayout(f"data nested deeper than {MAX_DEPTH} levels")
    try:
        value = json.JSONDecoder().raw_decode(source, start)[0]
    except RecursionError:
        raise too_deep from None
    level = [value]
    for _ in range(MAX_DEPTH):
        level = gc.get_referents(*level)  # What the lists and objects hold, without a loop in Python.
    if any(isinstance(node, dict | list) for node in level):
        raise too_deep
    return value


def embedded(scripts: Iterable[str], name: str) -> dict[str, Any] | None:
    """The object that a page's scripts assign to `name`."""
    # Demanding a first key rules out text inside JSON strings, where quotes are escaped.
    assignment = re.compile(name + r"""["'\]]{0,2}\s{0,9}=\s{0,9}(?=\{\s*")""")
    for script in scripts:
        if found := assignment.search(script):
            try:
                value: dict[str, Any] = decode(script, found.end())
            except ValueError:
                raise CutShort(f"{name} is cut short or is not JSON") from None
            return value
    return None


def dig(node: Any, path: str) -> Any:
    """The value at a dotted path of keys and list positions, or None."""
    for step in path.split("."):
        if isinstance(node, dict):
            node = node.get(step)
        elif isinstance(node, list) and step.isdigit() and int(step) < len(node):
            node = node[int(step)]
        else:
            return None
    return node


def string(node: Any, path: str) -> str | None:
    value = dig(node, path)
    return value if isinstance(value, str) and value else None


def entries(node: Any, path: str) -> list[Any]:
    value = dig(node, path)
    return value if isinstance(value, list) else []


def whole(node: Any, path: str) -> int | None:
    """A count, which the site writes as a string."""
    value = str(dig(node, path))
    return int(value) if re.fullmatch(r"[0-9]{1,18}", value) else None


def text(node: Any, path: str) -> str | None:
    """Text in any of the site's four spellings."""
    value = dig(node, path)
    runs = "".join(string(run, "text") or "" for run in entries(value, "runs"))
    return string(node, path) or string(value, "simpleText") or string(value, "content") or runs or None


def under(node: Any, key: str) -> Iterator[Any]:
    """Every value of `key` at any depth, in the order written."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict):
            if key in node:
                yield node[key]
            waiting += reversed(node.values())
        elif isinstance(node, list):
            waiting += reversed(node)


def first_string(node: Any, key: str) -> str | None:
    return next((value for value in under(node, key) if isinstance(value, str) and value), None)
