"""What only the stores may know, and what the store and the supervisor may not."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
SQL = r"\bSELECT\b|\b(INSERT|REPLACE)\b.* INTO\b|\bUPDATE \S+ SET\b|\bDELETE FROM\b|\bPRAGMA\b|\bsqlite3\b"
UNTYPED = r"(journal|\.db)\.(rows|value|column|records|frame|tuples|insert|note|set_note|execute)\("
DESIGNS = r"""(?i)(?<!re\.)\b(search(es)?|trees?|depth|width|seed_video)\b|["'](node|train|home)["']"""


def lines_with(pattern, folders, but=()):
    files = [file for folder in folders for file in (ROOT / folder).rglob("*") if file.suffix in (".py", ".sql")]
    assert files
    return [
        f"{file.relative_to(ROOT)}:{number}: {line.strip()}"
        for file in files
        if not any(file.is_relative_to(ROOT / folder) for folder in but)
        for number, line in enumerate(file.read_text().splitlines(), 1)
        if re.search(pattern, line)
    ]


@pytest.mark.parametrize("pattern", [SQL, UNTYPED], ids=["sql", "untyped"])
def test_only_the_stores_know_their_tables(pattern):
    assert lines_with(pattern, ["fleet/store"]), "the pattern finds nothing where there is plenty"
    assert lines_with(pattern, ["fleet", "analysis", "proxy"], but=["fleet/store", "proxy/store"]) == []


def test_store_and_supervisor_tell_no_design_from_another():
    assert lines_with(DESIGNS, ["fleet/plan"])
    assert lines_with(DESIGNS, ["fleet/store", "fleet/supervisor"]) == []
