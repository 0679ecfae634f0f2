import itertools
import json

import numpy as np
import pandas as pd
import pytest

from fleet.cli.compare import command
from fleet.errors import UserError


@pytest.fixture
def nodes():
    rows = itertools.product(["niche", "main"], range(4), "abcde", range(1, 4))
    table = pd.DataFrame(rows, columns=["arm", "tree", "path", "depth"])
    noise = np.random.default_rng(0).normal(size=(2, len(table)))
    return table.assign(views=noise[0] + 2 * (table["arm"] == "niche") - 50 * table["depth"], entropy=noise[1])


@pytest.fixture
def compare(tmp_path, capsys):
    def run(table, **options):
        table.to_csv(tmp_path / "nodes.csv", index=False)
        command(tmp_path / "nodes.csv", as_json=True, **{"resamples": 1999} | options)
        return json.loads(capsys.readouterr().out)["measures"]

    return run


def test_the_command(fleet, nodes, tmp_path):
    nodes.to_csv(tmp_path / "nodes.csv", index=False)
    found = json.loads(fleet("compare", tmp_path / "nodes.csv", "--seed", 3, "--json").stdout)
    views, means = found["measures"]["views"], nodes.groupby("arm")["views"].mean()
    assert found["unit"] == "puppet"
    assert views["difference"] == pytest.approx(means["niche"] - means["main"])
    assert views["ci95"][0] < views["published"]["ci95"][0] < views["difference"] < views["ci95"][1]
    assert (views["p"], views["p_adjusted"], views["p_tree"]) == pytest.approx((1e-5, 2e-5, 2 / 70))
    assert views["published_absolute"]["effect"] < views["published"]["effect"]


def test_whole_trees(compare, nodes):
    assert compare(nodes, unit="tree")["views"]["p"] == pytest.approx(2 / 70)


def test_the_order_of_rows_does_not_matter(compare, nodes):
    assert compare(pd.concat([nodes[:1], nodes[1:].sample(frac=1, random_state=0)])) == compare(nodes)


@pytest.mark.parametrize("unit", ["puppet", "tree"])
def test_missing_nodes_do_not_bias_the_difference(compare, nodes, unit):
    nodes.loc[(nodes["arm"] == "main") & (nodes["depth"] == 3) & (nodes["tree"] > 0), "views"] = None
    found = compare(nodes.assign(entropy=None), unit=unit)
    assert found["views"]["difference"] == pytest.approx(2, abs=0.5)
    assert found["entropy"]["p"] is found["entropy"]["published"] is None


def test_a_measure_of_one_arm_and_a_design_of_two_puppets(compare, nodes):
    found = compare(nodes.query("tree == 0 and path == 'a'").assign(entropy=[1, 2, 3, None, None, None]))
    assert (found["views"]["p"], found["views"]["ci95"], found["entropy"]["difference"]) == (1, None, None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[:60], "only 'niche'"),
        (lambda table: table[:0], "no rows"),
        (lambda table: table.assign(arm=table.index // 40), "row 82: '2' is a third arm"),
        (lambda table: table.assign(depth=1), "row 3: .* is already in row 2"),
        (lambda table: table.assign(views=["many", *table["views"][1:]]), "row 2: views is 'many'"),
        (lambda table: table.assign(views="9" * 400), "too large"),
        (lambda table: table.assign(views="728.818", entropy="3,72"), "may mark thousands"),
        (lambda table: table.iloc[:, :4], "no column of numbers"),
    ],
)
def test_mistakes_are_named(compare, nodes, change, message):
    with pytest.raises(UserError, match=message):
        compare(change(nodes))
