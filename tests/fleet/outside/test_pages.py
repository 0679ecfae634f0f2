from pathlib import Path

import pytest

from fleet.errors import UserError
from fleet.files.sheets import Row
from fleet.outside.pages import Labelled, match_labels, read_labels, read_mapping, read_pages

CODES = dict.fromkeys(["-1", "0", "1", "2"], "")


def codes_in(path, mapping):
    return {item: entry.code for item, entry in read_labels(path, CODES, read_mapping([mapping], CODES)).items()}


def matches_of(items, labelled):
    return match_labels(items, {item: Labelled(Row(Path(), 2, {}), item, "1") for item in labelled})


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        return tmp_path / "a.csv"

    return save


def test_labels_as_people_type_them(saved):
    path = saved("Item;Label\na;+1\nb;\N{MINUS SIGN}1\nc;0,0E+00\nd;\ne;Off\na;1\n12.0;1\n")
    assert codes_in(path, "OFF = 2") == {
        "a": "1",
        "b": "-1",
        "c": "0",
        "e": "2",
        "12": "1",
    }


def test_codes_can_be_swapped(saved):
    assert codes_in(saved("item,label\na,1\nb,2"), "1=2,2=1") == {"a": "2", "b": "1"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,5", "row 2: label '5'.*--map"),
        ("a,1\na,0", "row 3.*row 2"),
        ("6.92648E+08,1", "spreadsheet has rounded"),
        ("a,1\n#NAME?,1", r"row 3: item #NAME\? .* formula"),
        ("080442957x,1\n080442957X,0", "row 3.*row 2"),
    ],
)
def test_bad_labels(saved, rows, message):
    with pytest.raises(UserError, match=message):
        read_labels(saved(f"item,label\n{rows}"), CODES, {})


@pytest.mark.parametrize("option", ["5", "5=9", "=1", "5=1,5=2"])
def test_bad_mappings(option):
    with pytest.raises(UserError, match="--map"):
        read_mapping([option], CODES)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1,x,\na,1,y,", "row 3: page a, rank 1 is already in row 2"),
        ("a,first,x,", "row 2: rank"),
        ("a,1.5,x,", "whole number"),
        ("a,1,x,\nExported on Monday", "row 3: rank"),
        ("a,1,,", "item is empty"),
        ("a,1,x,1\na,2,y,", "row 3: component"),
    ],
)
def test_bad_pages(saved, rows, message):
    with pytest.raises(UserError, match=message):
        read_pages(saved(f"page,rank,item,component\n{rows}"))


@pytest.mark.parametrize(
    ("items", "labelled", "matches"),
    [
        (["12"], ["0012"], {"12": "0012"}),
        (["0012", "12"], ["12"], {"0012": "12", "12": "12"}),
        (["012", "12"], ["012", "12"], {"012": "012", "12": "12"}),
        (["012", "12X"], ["0012", "012X"], {}),
        (["080442957X"], ["80442957x"], {"080442957X": "80442957x"}),
        (["amazon.com/dp/B071CV8CG2/ref=1"], ["b071cv8cg2"], {"amazon.com/dp/B071CV8CG2/ref=1": "b071cv8cg2"}),
        (["-aaaaaaaaaa", "-AAAAAAAAAA"], ["youtu.be/-aaaaaaaaaa"], {"-aaaaaaaaaa": "youtu.be/-aaaaaaaaaa"}),
    ],
)
def test_ids_match_however_they_were_written(items, labelled, matches):
    assert matches_of(items, labelled) == matches


@pytest.mark.parametrize(("items", "labelled"), [(["12"], ["012", "0012"]), (["012", "0012"], ["12"])])
def test_an_ambiguous_id_is_refused(items, labelled):
    with pytest.raises(UserError, match="0012 or 012"):
        matches_of(items, labelled)
