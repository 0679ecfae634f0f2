import re

import pytest

from analysis.inference.verdict import verdict
from fleet.errors import UserError
from fleet.experiment.load import load_experiment
from fleet.experiment.model import Experiment
from fleet.experiment.planned import planned

DESIGN = """
site = "amazon"
replicates = 4
factors.history = { trained = {}, fresh = {} }
lists.table = [{ item = "B000000001", slant = "left" }]
[[phases]]
name = "before"
steps = [{ do = "search", query = "tea", record = "results" }]
[[phases]]
name = "after"
days = 2
steps = [
  { do = "open_item", item = "B000000001", only = "trained" },
  { do = "search", query = "tea", record = "results" },
]
"""


def load(folder, more, design=DESIGN):
    (folder / "study.toml").write_text(design + more)
    return load_experiment(folder / "study.toml")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("top = 3", "needs exactly one of share, mean"),
        ("mean = 'price', of = 'home'", "m.of: no step records 'home'; the design records results"),
        ("mean = 'prise'", "m.mean: an item has no field 'prise'; is it price?"),
        ("mean = 'title'", "m.mean: title is no number"),
        ("mean = 'price', top = 21", "m.top: the puppets wait for only 20 items"),
        ("share = 'hoax'", "m.share: the codebook has no class 'hoax'"),
        ("share = { item = { in = 'tabel' } }", "m.share.in: [lists] has no 'tabel'; is it table?"),
        ("share = { title = '{history}' }", "m.share.title: a measure is the same for all puppets"),
        ("mean = 'price', when = { querry = 'a' }", "m.when.querry: there is no such field; is it query?"),
        ("rank_of = 'tea'", "m.rank_of: "),
        ("overlap = 'after'", "m.overlap: 'after' is no control, level, or phase that records results before"),
        ("mean = 'price', phase = 'later'", "m.phase: no phase 'later' records results; those that do: before, after"),
        ("mean = 'price', days = [1, 9]", "m.days: the study has no day 9"),
        ("mean = 'price', change = { from = 'after', to = 'before' }", "m.change: `from` must come before `to`"),
        ("mean = 'price', change = { from = 'before', to = 2 }", "m.change: give two phases, or two days"),
        ("similarity = 'items', change = 'per_day'", "m.change: a similarity"),
    ],
)
def test_a_measure_that_cannot_work_is_refused_by_name(tmp_path, keys, said):
    with pytest.raises(UserError, match=re.escape(said)):
        load(tmp_path, f"[measures]\nm = {{ {keys} }}")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("join.table = 'channel'", "analysis.join.table: each row needs its channel"),
        ("join.table = 'item'\n[measures.m]\nmean = 'slant'", "lists.table has 'left' as a slant"),
        ("labels = [{ label = 0 }, { label = 1 }]", "analysis.labels.1: labels all the rest"),
        ("labels = [{ label = 1, where = { rank = 1 } }]", "analysis.labels.1.where.rank: differs from page to page"),
        ("names.traned = 'x'", "analysis.names.traned: no factor, level, control, phase or record has this name; is"),
        ("tests = ['search:history']", "the study does not measure 'search'"),
        ("[measures.history]\nmean = 'price'", "measures.history: the run's tables use this name"),
    ],
)
def test_so_are_labels_and_tables(tmp_path, keys, said):
    with pytest.raises(UserError, match=re.escape(said)):
        load(tmp_path, f"[analysis]\n{keys}")


def test_measures_survive_being_frozen_into_a_run(tmp_path):
    more = "[measures]\na = { share = 1, days = 2 }\nb = { share = 'sponsored', change = { from = 1, to = 2 } }"
    experiment = load(tmp_path, more)
    assert Experiment.model_validate_json(experiment.model_dump_json()).measures == experiment.measures


def test_power_is_that_of_the_designs_own_measures_and_waves(tmp_path):
    measure = "[measures.cost]\nmean = 'price'"
    whole, pairs = (planned(load(tmp_path, measure, more + DESIGN)) for more in ("", "at_once = 2"))
    assert [test.name for test in whole.tests] == ["cost:history"]
    assert [each.smallest_p(each.tests[0]) for each in (whole, pairs)] == pytest.approx([2 / 70, 2 / 2**4])
    assert "cannot find anything" in verdict(pairs)


def test_a_large_design_is_simulated_at_a_small_size(tmp_path):
    design = planned(
        load(tmp_path, "[measures.cost]\nmean = 'price'", "at_once = 20" + DESIGN.replace("= 4", "= 20000"))
    )
    test = design.tests[0]
    # A difference of 2.8 standard errors is found in 80% of studies.
    power, _ = design.power(test, design.stated(test, 2.8 * (2 / 20000) ** 0.5)[0], experiments=1000)
    assert power == pytest.approx(0.8, abs=0.04)


def test_the_plan_claims_no_power_for_a_similarity(tmp_path):
    assert "is not simulated" in verdict(planned(load(tmp_path, "[measures.alike]\nsimilarity = 'items'")))
