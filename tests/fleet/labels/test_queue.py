import json
import shutil

import numpy as np
import pytest

from fleet.errors import UserError
from fleet.files.sheets import read_table
from fleet.labelling.server import Labelling
from fleet.labels.queue import FOLDER, Queues
from fleet.labels.store import Act, LabelStore
from fleet.results.tables import load_study
from tests.fleet.labels.runs import make_run, product

TRUTH = {product(n): "1" if n % 20 < 5 else "-1" for n in range(800)}
TRUE_MEAN = (90 - 120) / 210
SIZES = {f"i{n}": 1 / 1000 for n in range(1000)}


@pytest.fixture
def run(tmp_path):
    return make_run(tmp_path / "run", search=np.reshape(list(TRUTH), (40, 20)).tolist())


def give(run, items, author="Kim"):
    LabelStore(run).add([Act(kind="person", author=author, labels={item: TRUTH[item] for item in items})])


def status(command, run):
    return json.loads(command("labels", "status", run, "--json"))


def exported(command, run, path):
    command("labels", "export", run, path)
    return [row["item"] for row in read_table(path, ["item"]) if not row["label"]]


@pytest.mark.slow
def test_the_first_rows_of_an_export_give_the_width_that_status_foretold(run, tmp_path, command):
    order = exported(command, run, tmp_path / "a.csv")
    give(run, order[:100])
    found = status(command, run)
    ahead = {each["more"]: each["width"] for each in found["means"][0]["forecast"]}
    assert (found["sample"], list(ahead), ahead[700]) == (100, [100, 200, 500, 700], 0)
    assert exported(command, run, tmp_path / "b.csv") == order[100:]
    give(run, order[100:300])
    (mean,) = status(command, run)["means"]
    assert mean["low"] < TRUE_MEAN < mean["high"]
    assert mean["high"] - mean["low"] == pytest.approx(ahead[200], rel=0.15)
    assert "first 300 labels put the mean search score" in command("labels", "status", run)


@pytest.mark.slow
def test_labels_of_the_heaviest_items_give_bounds_until_the_rest_is_sampled(run, tmp_path, command):
    give(run, [item for item in TRUTH if TRUTH[item] == "1"])
    found = status(command, run)
    assert (found["sample"], found["means"][0]["value"]) == (0, None)
    assert (found["means"][0]["low"], found["means"][0]["high"]) == pytest.approx((TRUE_MEAN, 1))
    assert not (run / FOLDER).exists()
    give(run, exported(command, run, tmp_path / "a.csv")[:50])
    (mean,) = status(command, run)["means"]
    assert mean["low"] <= TRUE_MEAN + 1e-9 < mean["high"] < 0


def test_the_page_and_a_copy_of_the_run_have_the_exports_order(run, tmp_path, command):
    order = exported(command, shutil.copytree(run, tmp_path / "copy"), tmp_path / "a.csv")
    give(run, order[:60])
    assert [draw.order() for draw in load_study(run).draws] == [order]
    assert Labelling(run, 2)._assignments.state("Lee", "queue")["item"]["id"] == order[60]
    assert len(list((run / FOLDER).iterdir())) == 1


def test_a_run_that_grows_keeps_its_sample(tmp_path):
    queues = Queues(tmp_path, 1)
    first = queues.hand_out(SIZES, ())
    done = first.order(SIZES)[:100]
    grown = {f"i{n}": 1 / 1200 for n in range(1200)}
    second = queues.hand_out(grown, done)
    assert [item for item in second.order(grown) if item in SIZES] == first.order(SIZES)
    assert queues.read() == [first, second]


def test_many_labels_from_elsewhere_start_a_queue_of_the_rest(tmp_path):
    queues, theirs = Queues(tmp_path, 1), list(SIZES)[:150]
    first = queues.hand_out(SIZES, ())
    second = queues.hand_out(SIZES, theirs)
    assert (second.seed != first.seed, len(second.sizes)) == (True, 850)
    assert queues.hand_out(SIZES, theirs[1:]).order(SIZES.keys() - theirs[1:])[0] == theirs[0]


@pytest.mark.parametrize(("text", "cause"), [("{", "damaged"), ('{"format": 2}', "needs a newer")])
def test_a_queue_that_cannot_be_read_is_named(tmp_path, text, cause):
    (tmp_path / FOLDER).mkdir()
    (tmp_path / FOLDER / "0001-a.json").write_text(text)
    with pytest.raises(UserError, match=f"0001-a.json: {cause}"):
        Queues(tmp_path, 1).read()
