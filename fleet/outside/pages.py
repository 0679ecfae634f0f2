"""Ranked pages and their items' labels."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from fleet.errors import UserError
from fleet.files.sheets import MAX_RESULT_ROWS, Row, read_table
from fleet.outside.columns import places, refuse_repeats, texts
from fleet.outside.ids import Ids, written_id

_ALIASES = {
    **dict.fromkeys(("item_id", "asin", "url_code", "video_id", "video", "url", "link", "id"), "item"),
    **dict.fromkeys(("annotation", "class", "code"), "label"),
    **dict.fromkeys(("labeller", "labeler", "annotator", "coder"), "labelled_by"),
}
_NO_LABEL = ("", "na", "n/a", "#n/a", "nan", "null")
_WHOLE = re.compile(r"([+-]?\d{1,9})([.,]0+)?([eE]\+0+)?")


def read_pages(path: Path) -> tuple[list[str], pd.DataFrame]:
    """The pages' names, and their items as page, component, rank and item. A row with only a name is an empty page."""
    table = read_table(path, ["page", "rank", "item"], most_rows=MAX_RESULT_ROWS)
    if not table.rows:
        raise UserError(f"{path}: has no rows below its header")
    names = list(dict.fromkeys(texts(table.rows, "page")))
    # A line that lacks the cells altogether is more likely a note than a page, and is refused below.
    rows = [row for row in table if row["rank"] or row["item"] or not {"rank", "item"} <= row.cells.keys()]
    federated = {row["page"] for row in rows if row["component"]}
    components = iter(places([row for row in rows if row["page"] in federated], "component"))
    items = pd.DataFrame(
        {
            "page": texts(rows, "page"),
            "component": [next(components) if row["page"] in federated else 1.0 for row in rows],
            "rank": places(rows, "rank"),
        }
    )
    refuse_repeats(rows, items, "give each page its own name, and a page of several lists a component column")
    return names, items.assign(item=[written_id(row) for row in rows])


class Labelled(NamedTuple):
    """One label of a table, and the number of the row that gave it."""

    row: Row
    item: str
    code: str


def read_labels(path: Path, codebook: Mapping[str, str], mapping: Mapping[str, str]) -> dict[str, Labelled]:
    """By id. Spellings of one id that have the same label are kept as one."""
    rows = labelled_rows(path, codebook, mapping)
    names = Ids(dict.fromkeys(entry.item for entry in rows)).unified()
    labels: dict[str, Labelled] = {}
    for entry in rows:
        # Numbers that differ in their zeros may be different items.
        first = labels.setdefault(entry.item if entry.item.isdecimal() else names[entry.item], entry)
        if first.code != entry.code:
            raise entry.row.error(f"item {entry.item} has another label in row {first.row.line}; keep one")
    return labels


def labelled_rows(path: Path, codebook: Mapping[str, str], mapping: Mapping[str, str]) -> list[Labelled]:
    """The rows that have a label. A label may be a code or its meaning."""
    known = {plain_code(meaning): code for code, meaning in codebook.items() if meaning}
    known |= {plain_code(code): code for code in codebook} | dict(mapping)
    table = read_table(path, ["item", "label"], _ALIASES, most_rows=MAX_RESULT_ROWS)
    rows = [row for row in table if plain_code(row["label"]) in known or row["label"].lower() not in _NO_LABEL]
    for row in rows:
        if plain_code(row["label"]) not in known:
            ours = ", ".join(f"{code} ({meaning})" if meaning else code for code, meaning in codebook.items())
            raise row.error(
                f"label {row['label']!r} is not one of {ours}. If the file uses another codebook, "
                "translate each code whose meaning differs, as in --map 3=4,4=3,5=2"
            )
    return [Labelled(row, written_id(row), known[plain_code(row["label"])]) for row in rows]


def read_mapping(options: Iterable[str], codes: Collection[str]) -> dict[str, str]:
    mapping: dict[str, str] = {}
    known = {plain_code(code): code for code in codes}
    for pair in (pair for option in options for pair in option.split(",") if pair.strip()):
        theirs, _, ours = (plain_code(part.strip()) for part in pair.rpartition("="))
        if not theirs or ours not in known:
            raise UserError(f"--map {pair.strip()}: write THEIRS=OURS, where OURS is one of {', '.join(codes)}")
        if mapping.setdefault(theirs, known[ours]) != known[ours]:
            raise UserError(f"--map gives {theirs} two meanings")
    return mapping


def match_labels(items: Collection[str], labels: Mapping[str, Labelled]) -> dict[str, str]:
    """For each item that has one, the id under which it is labelled."""
    labelled, shown = Ids(labels), Ids(dict.fromkeys(items))
    matches = {}
    for item in items:
        try:
            if match := labelled.find(item):
                matches[item] = match
                # A label that has lost its zeros must not serve both 007 and 07.
                if match != item and match.isdecimal():
                    shown.find(match)
        except ValueError as error:
            raise UserError(f"{next(iter(labels.values())).row.path}: {error}") from error
    return matches


def plain_code(label: str) -> str:
    """A code as the codebook spells it: +1 and 1.0 are 1."""
    whole = _WHOLE.fullmatch(label.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-"))
    return str(int(whole[1])) if whole else " ".join(label.lower().split())
