"""The column `day` of a user's table: numbers, or dates in any one spelling."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime

from fleet.files.sheets import Row

_NUMBER = re.compile(r"(?:d|day)?[ _-]?(\d{1,5})(?:[.,]0+)?", re.IGNORECASE)
_SERIAL_2000 = 36526
"""The number that a spreadsheet makes of 1 January 2000."""
_TIME = re.compile(r"[T, ]+\d{1,2}:\d\d.*")
_SPELLINGS = (
    *("%Y %m %d", "%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"),
)


def day_numbers(rows: Sequence[Row]) -> list[int]:
    """Numbers stay as they are, and the earliest date is day 1."""
    first = {row["day"]: row for row in reversed(rows)}
    numbered = {text: int(found[1]) for text in first if (found := _NUMBER.fullmatch(text))}
    if len(numbered) < len(first):
        if numbered and 2 * len(numbered) >= len(first):
            raise _neither(min((row for text, row in first.items() if text not in numbered), key=lambda row: row.line))
        numbered = _from_dates(first)
    elif (start := min(numbered.values())) >= _SERIAL_2000:
        numbered = {text: number - start + 1 for text, number in numbered.items()}
    return [numbered[row["day"]] for row in rows]


def _from_dates(first: dict[str, Row]) -> dict[str, int]:
    readings = [{text: day for text in first if (day := _date(text, spelling))} for spelling in _SPELLINGS]
    best = max(readings, key=len)
    if len(best) < len(first):
        raise _neither(min((row for text, row in first.items() if text not in best), key=lambda row: row.line))
    counted = [
        {text: (day - start).days + 1 for text, day in reading.items()}
        for reading in readings
        if len(reading) == len(first) and (start := min(reading.values()))
    ]
    if doubtful := [text for text in first if len({days[text] for days in counted}) > 1]:
        raise first[doubtful[-1]].error(f"the day {doubtful[-1]} may start with its day or its month; write 2027-01-31")
    return counted[0]


def _date(text: str, spelling: str) -> date | None:
    try:
        return datetime.strptime(re.sub(r"[\s,./-]+", " ", _TIME.sub("", text)), spelling).replace(tzinfo=UTC).date()
    except ValueError:
        return None


def _neither(row: Row) -> Exception:
    return row.error(f"day is {row['day']!r}; write a number in every row, or in every row a date like 2027-01-31")
