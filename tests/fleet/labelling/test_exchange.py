import json

import pytest

from fleet.errors import UserError
from fleet.files.sheets import read_table, write_table
from fleet.labels.store import Act, LabelStore
from fleet.results.tables import load_study
from tests.fleet.labels.runs import make_run, product


def labels_of(run):
    return {item: (label, source) for item, label, source in load_study(run).labels.to_numpy()}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="theirs.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def test_a_file_as_people_save_it(run, saved, command):
    text = (
        "\ufeffOur labels\n\n ASIN ; URL ; Annotation ;Author\n"
        f"{product(1).lower()};;+1;A. Writer\n;;;\nhttps://www.amazon.com/x/dp/{product(2)}/ref=1;;1.0;\n"
        f"28638611;; Off  Topic ;\n{product(3)};;;\n{product(9)};;\N{MINUS SIGN}1;\n"
    )
    done = json.loads(command("labels", "import", run, saved(text), "--json"))
    assert (done["added"], done["items"], done["seen"]) == (4, 4, 3)
    assert [entry.partition(", ")[2] for entry in done["unmatched"]] == [f"row 9: {product(9)}"]
    wanted = {product(1): "1", product(2): "1", "0028638611": "2", product(9): "-1"}
    assert labels_of(run) == {item: (label, "imported") for item, label in wanted.items()}
    assert [act.author for act in LabelStore(run).read()] == ["file:theirs.csv"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0028638611,1\n28638611,0", "row 4: item 0028638611 has another label in row 3"),
        ("2.86386E+07,1", "row 3: .* rounded"),
        ("0028638611,5", r"row 3: label '5' is not one of .*3 \(not in English\).* --map"),
        ("vaccine book,1", "row 3: 'vaccine book' is not a product's id"),
    ],
)
def test_a_wrong_row_is_named_and_nothing_is_imported(run, saved, command, rows, message):
    with pytest.raises(UserError, match=message):
        command("labels", "import", run, saved(f"item,label\n{product(1)},1\n{rows}\n"))
    assert not labels_of(run)


def test_a_conflict_with_the_run_is_named_and_can_be_taken_back(run, saved, command):
    LabelStore(run).add([Act(kind="person", author="Kim", labels={product(1): "0"})])
    said = command("labels", "import", run, saved(f"item,label\n{product(2)},0\n{product(1)},1\n"), "--author", "Lee")
    assert f"row 3: item {product(1)} is 0 for Kim, 1 for Lee" in said
    assert labels_of(run) == {product(2): ("0", "imported")}
    command("labels", "withdraw", run, "lee")
    assert labels_of(run) == {product(1): ("0", "person")}


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx"])
def test_an_export_is_filled_in_and_comes_back(run, tmp_path, command, ending):
    acts = [("person", "Kim", 1, "1"), ("person", "=Lee", 1, "0"), ("settled", "Kim", 1, "-1"), ("model", "m", 3, "1")]
    LabelStore(run).add(Act(kind=kind, author=who, labels={product(n): code}) for kind, who, n, code in acts)
    out = tmp_path / f"out.{ending}"
    command("labels", "export", run, out)
    table = read_table(out, ["item"])
    assert [row["item"] for row in table if not row["label"]] == [product(2), product(4), "0028638611", product(3)]
    with pytest.raises(UserError, match="already there"):
        command("labels", "export", run, out)
    filled = [{**row.cells, "label": "2"} if row["item"] == "0028638611" else row.cells for row in table]
    write_table(out, table.columns, ([row.get(name) for name in table.columns] for row in filled))

    assert json.loads(command("labels", "import", run, out, "--json"))["added"] == 1
    other = make_run(tmp_path / "other", search=[[product(1), product(3)]])
    assert "1 are model-labelled" in command("labels", "import", other, out)
    assert labels_of(run) == labels_of(other) == {product(1): ("-1", "person"), "0028638611": ("2", "imported")}
    assert LabelStore(other).read()[1].time == LabelStore(run).read()[0].time.replace(microsecond=0)


def test_an_old_export_undoes_no_correction(run, saved, command):
    LabelStore(run).add([Act(kind="person", author="Kim", labels={product(1): "0"})])
    old = saved(f"item,label,labelled_by,labelled_at\n{product(1)},1,Kim,2020-01-01T00:00:00+00:00\n")
    command("labels", "import", run, old)
    assert labels_of(run) == {product(1): ("0", "person")}
    assert "1 replace" in command("labels", "import", run, saved(f"item,label,coder\n{product(1)},1,Kim\n"))


def test_labels_carry_over_from_a_pilot(run, tmp_path, command):
    given = Act(kind="person", author="Kim", labels={product(1): "1"})
    model = Act(kind="model", author="m", labels={product(2): "1"})
    LabelStore(run).add([given, model, Act(kind="accepted", author="Kim", acts=(model.id,))])
    pages = [[product(1), product(2)]]
    named = make_run(tmp_path / "named", search=pages, files={"labels": str(run)})
    copied = make_run(tmp_path / "copied", search=pages)
    for _ in range(2):
        command("labels", "import", copied, run)
    assert LabelStore(copied).read() == [given]
    assert labels_of(named) == labels_of(copied) == {product(1): ("1", "person")}

    with pytest.raises(UserError, match="is a live run"):
        command("labels", "import", make_run(tmp_path / "rehearsal", search=pages, simulated=True), run)
    codebook = [{"code": "1", "meaning": "red", "score": 1}, {"code": "0", "meaning": "blue", "score": 0}]
    with pytest.raises(UserError, match="means something else"):
        command("labels", "import", make_run(tmp_path / "own", search=pages, codebook=codebook), run)


def test_the_experiments_file_is_read_as_it_stands_and_missed_when_gone(tmp_path, saved):
    codebook = [{"code": "Red", "meaning": "warm", "score": 1}, {"code": "+2", "meaning": "cold", "score": -1}]
    path = saved("video,label\nhttps://youtu.be/aaaaaaaaaaa,RED\n=-bbbbbbbbbb,2\n")
    run = make_run(
        tmp_path / "run", node=[["aaaaaaaaaaa", "-bbbbbbbbbb"]], files={"labels": str(path)}, codebook=codebook
    )
    assert labels_of(run) == {"aaaaaaaaaaa": ("Red", "imported"), "-bbbbbbbbbb": ("+2", "imported")}
    path.unlink()
    study = load_study(run)
    assert study.labels.empty
    assert study.events["kind"].tolist() == ["labels_missing"]


def test_status_gives_the_weight_and_the_bounds(run, saved, command):
    command("labels", "import", run, saved(f"item,label\n{product(2)},1\n{product(1)},1\n"))
    found = json.loads(command("labels", "status", run, "--json"))
    assert (found["labelled"], found["items"], found["weight"]) == (2, 5, pytest.approx(8 / 12))
    assert found["bounds"] == [{"observation": "search", "lowest": pytest.approx(4 / 12), "highest": 1}]
    assert "between 0.333 and 1.000" in command("labels", "status", run)
