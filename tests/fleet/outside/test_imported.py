import json

import pytest
from typer.testing import CliRunner

from fleet.api import open_run
from fleet.cli import build_app
from fleet.errors import UserError
from fleet.outside.imported import import_run
from fleet.results.tables import load_study

HEADER = "puppet,country,city,day,rank,item"


def command(*args):
    done = CliRunner().invoke(build_app(args[0]), [*map(str, args)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


@pytest.fixture
def imported(tmp_path):
    def make(text, factors=("country",), **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        import_run(tmp_path / "t.csv", tmp_path / "run", factors, **options)
        return tmp_path / "run"

    return make


def test_a_table_as_another_tool_wrote_it(tmp_path):
    (tmp_path / "Mes résultats.csv").write_text(
        "Audit 2027\n\nPuppet;Home Town;Logged in;Date;Observation;Page;Position;URL;Sponsored;Title;note\n"
        "Zoë;São Paulo;yes;31/01/2027 09:00;Search;p1;2;https://www.amazon.com/dp/080442957X;;Two;\n"
        "Zoë;São Paulo;yes;31/01/2027 09:00;Search;p1;0;B000000009;TRUE;Advert;\n"
        "zoë;são paulo;Yes;31/01/2027 09:00;Search;p1;1;B000000001;no;=One;\n"
        "Al;New York;no;31/01/2027 09:02;;p2;1;80442957x;;;\n"
        "Al;New York;no;02/02/2027 09:00;Home page;p3;;;;;\n",
        encoding="utf-8",
    )
    (tmp_path / "codes.csv").write_text("code,meaning,score\nL,left,-1\nR,right,1\n?,unclear,\n")
    (tmp_path / "labels.csv").write_text("item,label\n080442957x,left\nb000000001,r\n")
    folder, options = tmp_path / "run", ["--codebook", tmp_path / "codes.csv", "--json"]
    said = command(
        "import", tmp_path / "Mes résultats.csv", "--run", folder, "--factor", "Home Town", "logged_in", *options
    )
    assert json.loads(said)["factors"] == {"home_town": ["New York", "São Paulo"], "logged_in": ["no", "yes"]}
    assert json.loads(said)["unused"] == ["note"]
    command("labels", "import", folder, tmp_path / "labels.csv")

    run = open_run(folder)
    assert run.finished
    assert run.pages[["puppet", "day", "observation", "outcome"]].to_numpy().tolist() == [
        ["Al", 1, "search", "ok"],
        ["Zoë", 1, "search", "ok"],
        ["Al", 3, "home", "empty"],
    ]
    assert run.pages["step"].nunique() == 2
    assert run.items["item"].tolist() == ["080442957X", "B000000009", "B000000001", "080442957X"]
    assert run.scores["score"].tolist()[:2] == pytest.approx([-1, 1 / 3])
    assert "São Paulo" in command("export", folder) + (folder / "export/puppets.csv").read_text(encoding="utf-8")


def test_units_are_nested_in_levels(imported):
    study = load_study(imported(f"{HEADER}\na,US,LA,1,1,x\nb,US,LA,1,1,x\nc,ZA,CT,1,1,y", unit="City"))
    assert (study.imported, study.unit, study.puppets["city"].tolist()) == (True, "city", ["LA", "LA", "CT"])


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("", {}, "no rows"),
        ("a,US,LA,1,1,x\na,ZA,LA,2,1,x", {}, "row 3: puppet a has the country ZA, but US in row 2"),
        ("a,US,LA,1,1,x\nb,ZA,LA,1,1,x", {"unit": "city"}, "row 3: city LA has the country ZA, but US in row 2"),
        ("a,US,LA,1,1,x\na,US,LA,1,1,y", {}, "row 3: puppet a, rank 1 is already in row 2; tell"),
        ("a,,LA,1,1,x", {}, "row 2: country is empty"),
        ("a,US,LA,1,1,x\na,US,LA,1,2,#NAME?", {}, "row 3: .* formula"),
        ("a,US,LA,1,1,9.78E+12", {}, "row 2: .* rounded"),
        ("a,US,LA,1,1,x", {"site": "youtube"}, "row 2: 'x' is not a video"),
        ("a,US,LA,01/02/2027,1,x\na,US,LA,02/02/2027,1,x", {}, "its day or its month"),
        ("a,US,LA,1,1,x\na,US,LA,soon,1,x", {}, "row 3: day is 'soon'"),
        ("a,US,LA,1,1,x", {"factors": ["region"]}, "no column region; it has puppet, country"),
        ("a,US,LA,1,1,x", {"factors": ["day"]}, "whole puppets"),
    ],
)
def test_a_mistake_is_named_and_no_folder_is_left(imported, tmp_path, rows, options, message):
    with pytest.raises(UserError, match=message):
        imported(f"{HEADER}\n{rows}", **options)
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_a_run_is_never_written_over(imported):
    imported(f"{HEADER}\na,US,LA,1,1,x")
    with pytest.raises(UserError, match="already there"):
        imported(f"{HEADER}\na,US,LA,1,1,y")


def test_a_second_export_does_not_discard_edits(imported):
    run = imported(f"{HEADER}\na,US,LA,1,1,x")
    for _ in range(2):
        command("export", run)
    (run / "export/labels.csv").write_text("item,label\nx,1\n")
    with pytest.raises(UserError, match=r"labels\.csv may have been edited"):
        command("export", run)
    assert (run / "export/labels.csv").read_text() == "item,label\nx,1\n"


@pytest.mark.parametrize(
    "days", [("1", "3"), ("Day 1", "3.0"), ("46399", "46401"), ("1/30/27", "2/1/27"), ("30 Jan 2027", "1 Feb 2027")]
)
def test_days_as_people_write_them(imported, days):
    run = imported(HEADER + "".join(f"\na,US,LA,{day},1,x" for day in days))
    assert load_study(run).pages["day"].tolist() == [1, 3]


@pytest.mark.long
@pytest.mark.parametrize(("unit", "p"), [("puppet", 0.0065), ("city", 0.10)])
def test_the_figures_of_jung_juneja_and_mitras_audit(real, tmp_path, unit, p):
    run = tmp_path / "run"
    command("import", real / "audits/jung_results.csv.gz", "--run", run, "--factor", "country", "--unit", unit)
    command("labels", "import", run, real / "audits/jung_labels.csv")
    found = json.loads(command("analyze", run, "--json"))
    values = {(each["label"], (each["group"] or {}).get("country")): each["value"] for each in found["estimates"]}
    assert values["1", None] == pytest.approx(0.3155, abs=5e-5)
    assert (values[None, "US"], values[None, "ZA"]) == pytest.approx((-0.0437, -0.0349), abs=5e-5)
    (test,) = (each for each in found["findings"] if each["test"] == "search:country")
    assert test["p"] == pytest.approx(p, abs=5e-5)
    assert "differs with" in test["text"] or unit == "city"
    assert "depends on" not in test["text"]


@pytest.mark.slow
def test_a_small_import_is_analysed(imported, tmp_path):
    rows = (
        f"{level}{n},{level},{level}{n // 2},1,{rank},{item}"
        for level, items in (("US", "xy"), ("ZA", "yx"))
        for n in range(6)
        for rank, item in enumerate(items)
    )
    run = imported("\n".join([HEADER, *rows]), unit="city")
    (tmp_path / "labels.csv").write_text("item,label\nx,1\ny,-1\n")
    command("labels", "import", run, tmp_path / "labels.csv")
    found = json.loads(command("analyze", run, "--json"))
    scores = {str(each["group"]): each["value"] for each in found["estimates"] if each["label"] is None}
    assert scores == pytest.approx({"None": 0, "{'country': 'US'}": 1 / 3, "{'country': 'ZA'}": -1 / 3})
    assert [each["p"] for each in found["findings"] if each["test"] == "search:country"] == pytest.approx([2 / 20])
