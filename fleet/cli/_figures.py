"""Statistics on a terminal."""

import math
from collections.abc import Iterable, Sequence


def known(value: float | None) -> float | None:
    """JSON has no NaN."""
    return None if value is None or math.isnan(value) else value


def figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Plain and never cut, so that it can be piped; control characters in users' names are shown as escapes."""
    lines = [[cell if cell.isprintable() else repr(cell) for cell in row] for row in [columns, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def print_some(heading: str, lines: Sequence[str], most: int = 10) -> None:
    if lines:
        rest = [f"and {len(lines) - most:,} more, which --json lists"] if len(lines) > most else []
        print(f"{heading}: {len(lines):,}.", *lines[:most], *rest, sep="\n  ")
