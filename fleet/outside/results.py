"""A table of results from another tool, as puppets and the pages that they were shown."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from fleet.errors import UserError
from fleet.files.sheets import MAX_RESULT_ROWS, Row, read_table
from fleet.outside.columns import places, refuse_repeats, texts
from fleet.outside.days import day_numbers
from fleet.outside.ids import Ids, written_id
from fleet.page import Item, ItemList, Outcome, Page
from fleet.sites import Site

MAX_PUPPETS, MAX_LEVELS = 2000, 50
PAGE_COLUMNS = ("observation", "day", "query", "sort", "depth", "step", "page")
_ALIASES = {
    **dict.fromkeys(("item_id", "asin", "video_id", "url", "link"), "item"),
    "position": "rank",
    "date": "day",
}
_OBSERVATIONS = {
    **dict.fromkeys(("", "search", "searches", "serp"), "search"),
    **dict.fromkeys(("home", "homepage", "home page", "feed"), "home"),
    **dict.fromkeys(("node", "recommendation", "recommendations", "up next"), "node"),
}
_TRUTHS = {
    **dict.fromkeys(("", "0", "0.0", "no", "n", "false", "f", "na"), False),
    **dict.fromkeys(("1", "1.0", "yes", "y", "true", "t", "x"), True),
}


@dataclass(frozen=True, slots=True)
class Occasion:
    """What the pages that puppets were shown alike have in common. `more` is the table's own step and page."""

    observation: str
    day: int
    query: str | None
    sort: str | None
    depth: int | None
    more: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Results:
    """`puppets` has each one's value in the factors' and the unit's columns. `used` are the columns that were read."""

    puppets: Mapping[str, Mapping[str, str]]
    pages: Mapping[Occasion, Mapping[str, Page]]
    used: tuple[str, ...]
    unused: tuple[str, ...]


def read_results(path: Path, factors: Sequence[str], unit: str, site: Site | None) -> Results:
    own = [*factors, unit]
    aliases = {alias: name for alias, name in _ALIASES.items() if alias not in own}
    table = read_table(path, ["puppet", "rank", "item"], aliases, most_rows=MAX_RESULT_ROWS)
    if lacking := [name for name in own if name not in table.columns]:
        raise UserError(f"{path}: has no column {lacking[0]}; it has {', '.join(table.columns)}")
    if not (rows := table.rows):
        raise UserError(f"{path}: has no rows below its header")
    puppet = _one_spelling(texts(rows, "puppet"))
    puppets = _puppets(rows, puppet, factors, unit)
    occasions = _occasions(rows, puppet, table.columns)
    read = {*own, *PAGE_COLUMNS, "puppet", "rank", "item", "component", "title", "channel", "sponsored"}
    used = tuple(name for name in table.columns if name in read)
    unused = tuple(name for name in table.columns if name not in read)
    return Results(puppets, _pages(rows, puppet, occasions, site), used, unused)


def _one_spelling(cells: Sequence[str]) -> list[str]:
    """US and us are one level."""
    first: dict[str, str] = {}
    spelling = {cell: first.setdefault(" ".join(cell.casefold().split()), cell) for cell in dict.fromkeys(cells)}
    return [spelling[cell] for cell in cells]


def _puppets(
    rows: Sequence[Row], puppet: Sequence[str], factors: Sequence[str], unit: str
) -> dict[str, dict[str, str]]:
    path = rows[0].path
    puppets: dict[str, dict[str, str]] = {name: {} for name in puppet}
    if len(puppets) > MAX_PUPPETS:
        raise UserError(f"{path}: has {len(puppets):,} puppets, which is more than the limit of {MAX_PUPPETS:,}")
    columns = {name: _one_spelling(texts(rows, name)) for name in dict.fromkeys([*factors, unit])}
    for column, cells in columns.items():
        advice = "a puppet has one value for a whole study, so give different puppets different names"
        for name, value in _one_each(rows, "puppet", puppet, column, cells, advice).items():
            puppets[name][column] = value
    for factor in factors:
        advice = "--unit must name what was assigned to a level as a whole"
        levels = set(_one_each(rows, unit, columns[unit], factor, columns[factor], advice).values())
        if len(levels) > MAX_LEVELS:
            raise UserError(
                f"{path}: {factor} has {len(levels):,} levels, which is more than the limit of {MAX_LEVELS}"
            )
    return puppets


def _one_each(
    rows: Sequence[Row], owner: str, owners: Sequence[str], column: str, cells: Sequence[str], advice: str
) -> dict[str, str]:
    found: dict[str, str] = {}
    for row, name, cell in zip(rows, owners, cells, strict=True):
        if found.setdefault(name, cell) != cell:
            earlier = rows[owners.index(name)].line
            raise row.error(f"{owner} {name} has the {column} {cell}, but {found[name]} in row {earlier}; {advice}")
    return found


def _occasions(rows: Sequence[Row], puppet: Sequence[str], columns: Sequence[str]) -> list[Occasion]:
    def cells(column: str) -> list[str]:
        return [row[column] for row in rows] if column in columns else [""] * len(rows)

    deep = iter(places([row for row in rows if row["depth"]] if "depth" in columns else [], "depth"))
    facts: list[Iterable[Any]] = [
        _choices(rows, "observation", cells("observation"), _OBSERVATIONS, "search, home or node"),
        day_numbers(rows) if "day" in columns else [1] * len(rows),
        (" ".join(cell.split()) or None for cell in cells("query")),
        (cell or None for cell in _one_spelling(cells("sort"))),
        (int(next(deep)) if cell else None for cell in cells("depth")),
    ]
    keys: list[tuple[Any, ...]] = list(zip(*facts, strict=True))
    for column in ("step", "page"):
        if column in columns:
            more = [re.sub(r"^(\d+)\.0$", r"\1", cell) for cell in cells(column)]
            keys = [(*key, value) for key, value in zip(keys, _shared(keys, puppet, more), strict=True)]
    made = {key: Occasion(key[0], key[1], key[2], key[3], key[4], key[5:]) for key in set(keys)}
    return [made[key] for key in keys]


def _shared(keys: Sequence[tuple[Any, ...]], puppet: Sequence[str], cells: list[str]) -> list[str]:
    """Ids that no two puppets share would keep their pages from being compared, so those are counted off instead."""
    if len(set(zip(cells, puppet, strict=True))) > len(set(cells)):
        return cells
    seen: defaultdict[tuple[Any, ...], dict[str, str]] = defaultdict(dict)
    owns = (seen[key] for key in zip(keys, puppet, strict=True))
    return [own.setdefault(cell, str(len(own) + 1)) for own, cell in zip(owns, cells, strict=True)]


def _choices(rows: Sequence[Row], column: str, cells: list[str], known: Mapping[str, Any], wanted: str) -> list[Any]:
    read = {}
    for cell in dict.fromkeys(cells):
        if (word := cell.lower().replace("_", " ")) not in known:
            raise rows[cells.index(cell)].error(f"{column} is {cell!r}; write {wanted}")
        read[cell] = known[word]
    return [read[cell] for cell in cells]


def _pages(
    rows: Sequence[Row], puppet: Sequence[str], occasions: Sequence[Occasion], site: Site | None
) -> dict[Occasion, dict[str, Page]]:
    """A row with neither rank nor item is a page that showed nothing."""
    numbers: dict[tuple[Occasion, str], int] = {}
    page = [numbers.setdefault(key, len(numbers)) for key in zip(occasions, puppet, strict=True)]
    filled = [index for index, row in enumerate(rows) if row["rank"] or row["item"]]
    rows, page = [rows[index] for index in filled], [page[index] for index in filled]
    component = _components(rows, page)
    order = pd.DataFrame({"puppet": page, "component": component, "rank": places(rows, "rank")})
    refuse_repeats(rows, order, "tell a puppet's pages apart by a column day, query, sort, step or page")
    ids = _ids(rows, site)
    sponsored = _choices(rows, "sponsored", [row["sponsored"] for row in rows], _TRUTHS, "yes or no")
    lists: list[defaultdict[int, list[Item]]] = [defaultdict(list) for _ in numbers]
    for index in order.sort_values("rank", kind="stable").index.tolist():
        row = rows[index]
        fields = {"channel": row["channel"]} if row["channel"] else {}
        item = Item(ids[row["item"]], row["title"] or None, sponsored[index], fields=fields)
        lists[page[index]][component[index]].append(item)
    pages: defaultdict[Occasion, dict[str, Page]] = defaultdict(dict)
    for (occasion, name), shown in zip(numbers, lists, strict=True):
        made = tuple(ItemList(None, tuple(shown[place])) for place in sorted(shown))
        pages[occasion][name] = Page(Outcome.OK if made else Outcome.EMPTY, lists=made)
    return pages


def _components(rows: Sequence[Row], page: Sequence[int]) -> list[int]:
    """Lists that have names and not numbers stand in the order in which each page's rows give them."""
    cells = [row["component"].removesuffix(".0") for row in rows]
    if all(cell.isdecimal() for cell in cells if cell):
        return [int(cell or 1) for cell in cells]
    first: dict[tuple[int, str], int] = {}
    return [first.setdefault(key, len(first)) for key in zip(page, cells, strict=True)]


def _ids(rows: Sequence[Row], site: Site | None) -> dict[str, str]:
    """By each text in the column `item`."""
    first = {row["item"]: row for row in reversed(rows)}
    written = {text: written_id(row) for text, row in sorted(first.items(), key=lambda entry: entry[1].line)}
    if site is None:
        names = Ids(dict.fromkeys(written.values())).unified()
        return {text: names[item] for text, item in written.items()}
    for text, item in written.items():
        try:
            written[text] = site.item_id(item)
        except ValueError as error:
            raise first[text].error(str(error)) from error
    return written
