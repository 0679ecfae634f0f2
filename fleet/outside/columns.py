"""Whole columns of a user's table, checked."""

import math
import re
import unicodedata
from collections.abc import Sequence

import pandas as pd

from fleet.files.sheets import Row


def texts(rows: Sequence[Row], column: str) -> list[str]:
    for row in rows:
        if not row[column]:
            raise row.error(f"{column} is empty")
    return [unicodedata.normalize("NFC", row[column]) for row in rows]


def values(rows: Sequence[Row], column: str) -> list[float]:
    """NaN where a cell is empty."""
    read: dict[str, float] = {}
    for row in rows:
        if row[column] not in read:
            number = row.number(column)
            if number is not None and abs(number) > 1e100:
                raise row.error(f"{column} is too large a number")
            read[row[column]] = math.nan if number is None else number
    return [read[row[column]] for row in rows]


def refuse_mixed_marks(rows: Sequence[Row], columns: Sequence[str]) -> None:
    """Among decimal commas, 728.818 is more likely thousands than a fraction."""
    if any("," in row[column] for row in rows for column in columns):
        for row in rows:
            for column in columns:
                if re.fullmatch(r"[+-]?[1-9]\d{0,2}\.\d{3}", row[column]):
                    raise row.error(f"the point in {column} {row[column]!r} may mark thousands; write it with none")


def places(rows: Sequence[Row], column: str) -> list[float]:
    """Ranks or depths."""
    found = values(rows, column)
    for row, place in zip(rows, found, strict=True):
        if not (place >= 0 and place.is_integer()):
            raise row.error(f"{column} is {row[column]!r}; it must be a whole number, 0 or more")
    return found


def refuse_repeats(rows: Sequence[Row], keys: pd.DataFrame, advice: str) -> None:
    repeated = keys.duplicated().to_numpy()
    if repeated.any():
        index = int(repeated.argmax())
        row, earlier = rows[index], rows[int((keys == keys.iloc[index]).all(axis=1).to_numpy().argmax())]
        named = ", ".join(f"{column} {row[column]}" for column in keys.columns if row[column])
        raise row.error(f"{named} is already in row {earlier.line}; {advice}")
