"""Pieces of Markdown that read the same in the repository and on the built site."""

import json
import re
import textwrap
from itertools import cycle


def prose(text):
    """A help text or docstring on one line. Outside code, its stars and angle brackets stay text."""
    parts = zip(cycle((False, True)), " ".join((text or "").split()).split("`"))
    return "`".join(part if code else part.replace("*", r"\*").replace("<", "&lt;") for code, part in parts)


def paragraph(text):
    return textwrap.fill(prose(text), 120, break_long_words=False, break_on_hyphens=False)


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |" for line in lines)


def link(heading):
    anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    return f"[`{heading}`](#{anchor})"


def value(written):
    """As it is written in TOML."""
    whole = isinstance(written, float) and written.is_integer()
    return f"`{json.dumps(int(written) if whole else written, ensure_ascii=False)}`"


def either(choices):
    *first, last = dict.fromkeys(choices)
    return f"{', '.join(first)} or {last}" if first else last
