"""Small pages of kinds that are easy to misread. cases.json gives each one's kind and right value."""

import json
from pathlib import Path

import pytest

from fleet.cli.parse import command

FOLDER = Path(__file__).parent / "cases"
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=[case["file"] for case in CASES])
def test_fleet_parse_gives_the_right_value(case, capsys):
    command(FOLDER / case["file"], "amazon", as_json=True)
    page, expected = json.loads(capsys.readouterr().out), case["expected"]
    assert page["outcome"] == expected["outcome"], page["reason"]
    lists = [[item["id"] for item in shown["items"]] for shown in page["lists"]]
    if "items" in expected:
        assert lists[0] == [item["id"] for item in expected["items"]]
    else:
        assert [ids for ids in lists if ids] == expected.get("lists", [])
