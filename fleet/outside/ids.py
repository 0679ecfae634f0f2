"""The one way in which an id that someone wrote is matched with an item."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from importlib.metadata import entry_points

from fleet.files.sheets import Row
from fleet.sites import ENTRY_POINTS, Site, find_site

_ROUNDED = re.compile(r"\d[.,]\d+[eE]\+\d+|\d[eE]\+\d+")
_FORMULA_ERROR = re.compile(r"#[^\W\d_][\w/¿¡ ]*[?!]|#¿?N/?[ADV]|#{3,}|Err:5\d\d", re.IGNORECASE)


def written_id(row: Row) -> str:
    """The row's item as it is written, unless a spreadsheet has destroyed it."""
    text = row["item"]
    if not text:
        raise row.error("item is empty")
    if _ROUNDED.fullmatch(text):
        raise row.error(f"item {text} is an id that a spreadsheet has rounded; export the column as text")
    if _FORMULA_ERROR.fullmatch(text):
        raise row.error(
            f"item {text} is what a spreadsheet left of an id that it took for a formula; write the id again"
        )
    if "item" in row.dates:
        raise row.error(f"item {text} is an id that a spreadsheet made into a date; format the column as text")
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


class Ids:
    """Finds which of the `known` ids a text stands for: the same text, or else the same id as the site reads it.

    With no site, any installed one may read it. Either side may have lost the leading zeros of a number.
    """

    def __init__(self, known: Collection[str], site: Site | None = None) -> None:
        self._known, self._site = known, site

    def find(self, text: str) -> str | None:
        """Raises ValueError if it could be several."""
        if text in self._known:
            return text
        read = self._read(text)
        if read in self._known:
            return read
        key = _unpadded(read)
        found = [item for item in self._by_key.get(key, ()) if read == key or self._read(item) in (read, key)]
        if len(found) > 1:
            raise ValueError(f"the id {text} could be {' or '.join(sorted(found))}; write it in one way, in full")
        return found[0] if found else None

    def item(self, text: str) -> str:
        """The known id or, failing that, a new one. Raises ValueError if the site has no such ids."""
        if found := self.find(text):
            return found
        return self._site.item_id(text) if self._site else self._read(text) if "/" in text else text

    def unified(self) -> dict[str, str]:
        """One id for all the known texts that stand for the same item."""
        names: dict[str, str] = {}
        for key, texts in self._by_key.items():
            read = {text: self._read(text) for text in texts}
            padded = set(read.values()) - {key}
            if len(padded) > 1 or (len(texts) == 1 and "/" not in texts[0]):
                names |= {text: text for text in texts}
            else:
                names |= dict.fromkeys(texts, padded.pop() if padded else key)
        return names

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for item in self._known:
            found[_unpadded(self._read(item))].append(item)
        return dict(found)

    @cached_property
    def _sites(self) -> Iterable[Site]:
        return [self._site] if self._site else [*map(find_site, sorted(entry_points(group=ENTRY_POINTS).names))]

    def _read(self, text: str) -> str:
        for site in self._sites:
            try:
                if (item := site.item_id(text)) != text:
                    return item
            except ValueError:
                continue
        return text


def _unpadded(item: str) -> str:
    return item.lstrip("0") if item.isdecimal() else item
