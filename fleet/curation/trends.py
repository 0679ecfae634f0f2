"""Google Trends' export of related queries."""

import math
import re
from pathlib import Path

from fleet.curation.pool import Candidate
from fleet.errors import UserError
from fleet.files.sheets import read_lines

_INTEREST = re.compile(r"<\s?1|\d{1,3}([.,]0+)?")
_HOW = "in Google Trends, download the panel Related queries"


def read_trends(path: Path) -> list[Candidate]:
    """Each block is a heading, then rows of a query and its value: the top queries, then the rising ones.

    Headings are in the user's language, so blocks are also told apart by their order and their values.
    """
    found: list[Candidate] = []
    block, lines = None, read_lines(path)
    for place, (line, (text, *values)) in enumerate(lines):
        if text.startswith("#") and not values:
            continue
        if ":" in text and (not values or block is None):
            block = None  # The category or the topic, which also begin a second export in the same file.
        elif block is None and len(values) == 2 and not any(map(_INTEREST.fullmatch, values)):
            block = _kind_of_table(path, [cells for _, cells in lines[place + 1 :] if len(cells) > 1])
        elif not values or (block is None and text.lower() == "query"):
            second = block is not None and bool(found) and text.upper() != "TOP"
            block = "rising" if second or text.upper() == "RISING" else "top"
        elif block is not None or _INTEREST.fullmatch(values[0]):
            if block is None or not text or re.match(r"\d{4}-\d\d\b", text):
                raise UserError(f"{path}, row {line}: this is not a query under a heading such as TOP; {_HOW}")
            kind = block if _INTEREST.fullmatch(values[0]) else "rising"
            found.append(Candidate(text, f"{path.name}: {kind} {values[0]}", rising=kind == "rising"))
    if not found:
        raise UserError(f"{path}: has no related queries under a heading such as TOP; {_HOW}")
    return found


def _kind_of_table(path: Path, rows: list[list[str]]) -> str:
    """The newer export has one panel a file, and one header for both: query, search interest, increase percent."""
    if named := re.search(r"(top|rising)[-_ ](queries|searches)", path.name.lower()):
        return named[1]
    interests, increases = ([_figure(row[column]) for row in rows if len(row) > column] for column in (1, 2))
    by_interest = interests[:1] == [100] and interests == sorted(interests, reverse=True)
    by_increase = bool(increases) and increases == sorted(increases, reverse=True) and increases[-1] > 0
    if by_interest != by_increase:
        return "top" if by_interest else "rising"
    raise UserError(
        f"{path}: nothing in it says whether these are the top or the rising queries;"
        " put top-queries or rising-queries in the file's name, as Google Trends does"
    )


def _figure(cell: str) -> float:
    """A word, such as "Breakout", stands for more than any number."""
    digits = re.sub(r"\D", "", re.sub(r"[.,]0{1,2}$", "", cell))
    return (-1 if cell.startswith(("-", "\N{MINUS SIGN}")) else 1) * int(digits[:12]) if digits else math.inf
