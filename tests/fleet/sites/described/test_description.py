import json
import tomllib

import pytest

from fleet.base.task import Task
from fleet.errors import UserError
from fleet.experiment.load import load_experiment
from fleet.sites import Evidence, Response, find_site

CARD = '<li class="result {more}"><a href="/item/{id}?x"><h2>Title &lt;{id}&gt;</h2></a>{price}</li>'
PRICE = '<b class="price">1 770,00 €</b>'


def results(*ids, more=""):
    cards = "".join(CARD.format(id=id, price=PRICE, more="advert" * id.startswith("ad")) for id in ids)
    return f'<ul id="results">{cards}</ul>{more}'.encode()


@pytest.fixture(scope="module")
def study(fleet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    assert fleet("init", folder, "--template", "site").returncode == 0
    return folder / "study.toml"


def test_parse_tries_a_description_on_a_saved_page(fleet, study, tmp_path):
    (tmp_path / "page.html").write_bytes(results("ad1", "007"))
    page = json.loads(fleet("parse", tmp_path / "page.html", "--site", study, "--json").stdout)
    assert page["lists"][0]["items"] == [
        {"id": "ad1", "title": "Title <ad1>", "sponsored": True, "price": 1770, "currency": "€"},
        {"id": "007", "title": "Title <007>", "sponsored": False, "price": 1770, "currency": "€"},
    ]


@pytest.mark.parametrize(
    ("pages", "status", "expected"),
    [
        ([results("a"), results("b")], 200, ("ok", ["a", "b"])),
        ([b'<p class="no-results">'], 404, ("empty", [])),
        ([results()], 200, ("unknown_layout", [])),
        ([results("a").replace(b"result ", b"card ")], 200, ("unknown_layout", [])),
        ([results("a", "b").replace(b"/item/b", b"/x/b")], 200, ("unknown_layout", [])),
        ([results("a", more='<form id="captcha">')], 200, ("blocked", [])),
        ([results("a"), b'<form id="captcha">'], 200, ("blocked", [])),
        ([b"Slow down"], 429, ("server_error", [])),
        ([b"Oops"], 503, ("server_error", [])),
    ],
)
def test_no_page_passes_for_a_shorter_list(study, pages, status, expected):
    experiment = load_experiment(study)
    task = Task("p01", "search", {"query": "q", "sort": "featured", "top": 20}, "search")
    evidence = Evidence(tuple(pages), responses=(Response("https://www.example.org/", status, b"", "key"),))
    page = find_site(experiment.site).read(task, experiment.puppets, evidence)
    assert (page.outcome, [item.id for shown in page.lists for item in shown.items]) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"li.result"', '"li..result"', r"site\.results\.item: not a CSS selector"),
        (r"(\w+)", "(", r"site\.results\.id\.pattern: not a regular expression"),
        ("{query}", "{q}", r"search_url: nothing fills \{q\}"),
        ("www.example.org/search", "example.org/search", "search_url: example.org is not in hosts"),
        ("# setup", "setup", "setup: there is no action 'answer_consent'"),
        ("top = 20", "home = true", r"search\.home: the site has no home page"),
        ("[site.signs]", '[site.actions.save]\nmoves = [{click = "a"}]\ncheck = "b"\n[site.signs]', r"save\.request"),
    ],
)
def test_a_mistake_in_a_description_names_its_key(study, tmp_path, old, new, message):
    (tmp_path / "study.toml").write_text(study.read_text().replace(old, new))
    with pytest.raises(UserError, match=message):
        load_experiment(tmp_path / "study.toml")


@pytest.mark.parametrize("template", ["phases", "search", "trees", "site"])
def test_each_template_plans_and_uses_only_keys_of_the_schema(fleet, tmp_path, template):
    assert fleet("init", tmp_path, "--template", template).returncode == 0
    assert json.loads(fleet("plan", tmp_path / "study.toml", "--json").stdout)["puppets"] >= 8
    schema = json.loads((tmp_path / "experiment.schema.json").read_text())
    assert set(tomllib.loads((tmp_path / "study.toml").read_text())) <= set(schema["properties"])
    assert "nothing was written" in fleet("init", tmp_path).stderr
