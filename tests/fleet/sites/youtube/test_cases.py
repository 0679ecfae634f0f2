"""Small pages of kinds that are easy to misread. cases.json gives each one's kind and right value."""

import json
from pathlib import Path

import pytest

from fleet.cli.parse import command

FOLDER = Path(__file__).parent / "cases"
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=[case["file"] for case in CASES])
def test_fleet_parse_gives_the_right_value(case, capsys):
    command(FOLDER / case["file"], "youtube", as_json=True)
    page, expected = json.loads(capsys.readouterr().out), case["expected"]
    assert page["outcome"] == expected["outcome"], page["reason"]
    items = [item for shown in page["lists"] for item in shown["items"]]
    wanted = expected.get("items", [])
    assert len(items) == len(wanted)
    assert [{name: item[name] for name in fields} for item, fields in zip(items, wanted, strict=True)] == wanted
