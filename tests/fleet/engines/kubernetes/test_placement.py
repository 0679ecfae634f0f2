from collections import Counter
from types import SimpleNamespace

import pytest

from fleet.deploy.kubernetes import choose
from fleet.deploy.launch import Mode, draft_run
from fleet.engines.kubernetes.placement import place, room, usable
from fleet.engines.kubernetes.settings import Cluster
from fleet.experiment.load import load_experiment
from fleet.plan.assign import assign


def unevenness(puppets, placed, nodes):
    counts = Counter(placed[puppet.name] for puppet in puppets)
    return max(counts[node] for node in nodes) - min(counts[node] for node in nodes)


@pytest.mark.parametrize("count", [1, 2, 3, 7, 50])
@pytest.mark.parametrize(
    ("name", "replicates", "waves"), [("amazon", 1, 1), ("amazon", 5, 1), ("youtube", 1, 1), ("youtube", 2, 2)]
)
def test_every_arm_and_every_wave_is_spread_evenly(name, replicates, waves, count):
    puppets = assign(load_experiment(name).model_copy(update={"replicates": replicates}), waves)
    nodes = [f"n{number}" for number in range(count)]
    for seed in range(2):
        placed = place(puppets, nodes, seed, {})
        for wave in range(1, waves + 1):
            together = [puppet for puppet in puppets if puppet.wave == wave]
            assert unevenness(together, placed, nodes) <= 1
            for arm in {puppet.arm for puppet in together}:
                assert unevenness([puppet for puppet in together if puppet.arm == arm], placed, nodes) <= 1


@pytest.mark.parametrize("count", [2, 3, 4])
def test_with_one_puppet_an_arm_the_levels_of_each_factor_are_spread(count):
    puppets, nodes = assign(load_experiment("amazon")), [f"n{number}" for number in range(count)]
    for seed in range(10):
        placed = place(puppets, nodes, seed, {})
        for level in {level for puppet in puppets for level in puppet.levels.items()}:
            assert unevenness([puppet for puppet in puppets if level in puppet.levels.items()], placed, nodes) <= 1


def test_the_seed_decides_and_not_the_order_of_the_nodes():
    puppets = assign(load_experiment("amazon"))
    assert place(puppets, ["a", "b"], 1, {}) == place(puppets, ["b", "a"], 1, {}) != place(puppets, ["a", "b"], 2, {})


def test_only_the_puppets_of_a_node_that_has_left_move():
    puppets = assign(load_experiment("youtube"))
    before = place(puppets, ["a", "b", "c"], 1, {})
    kept = {name: node for name, node in before.items() if node != "c"}
    after = place(puppets, ["a", "b", "d"], 1, kept)
    assert kept.items() <= after.items() and unevenness(puppets, after, "abd") <= 1


def test_nodes_that_take_no_ordinary_pod_are_left_out():
    def node(name, ready="True", **spec):
        status = {"allocatable": {"memory": "2Ki"}, "conditions": [{"type": "Ready", "status": ready}]}
        return {"metadata": {"name": name}, "spec": spec, "status": status}

    nodes = [node("fine"), node("silent", "Unknown"), node("cordoned", unschedulable=True)]
    nodes += [node(effect, taints=[{"effect": effect}]) for effect in ("NoSchedule", "PreferNoSchedule")]
    assert list(usable(nodes)) == ["fine", "PreferNoSchedule"]


@pytest.mark.parametrize(
    ("cpu", "memory", "fitting"), [("4", "16Gi", 17), ("16", "16Gi", 23), ("64", "256Gi", 100), ("1", "1Gi", 0)]
)
def test_the_scarcest_resource_says_how_many_pods_fit(cpu, memory, fitting):
    assert room({"cpu": cpu, "memory": memory, "pods": "110"}, Cluster(run_id="r", live=False)) == fitting


def test_a_tree_audit_has_a_place_for_its_spare_pair_when_a_node_has_left(monkeypatch):
    manifest = draft_run(load_experiment("youtube-click"), Mode(), "kubernetes")[0]
    cluster = Cluster(run_id="", live=False, kubeconfig="", context="", namespace=None)
    monkeypatch.setattr(choose, "Api", lambda _: SimpleNamespace(find=lambda _: [{"metadata": {"name": "a"}}]))
    monkeypatch.setattr(choose, "offered", lambda _: {"a": {}})
    wanted = dict.fromkeys([*(puppet.name for puppet in manifest.puppets), "spare"], "a")
    for before in ({}, wanted | {manifest.puppets[-1].name: "gone"}):
        cluster.placement = before
        assert choose.placed(cluster, manifest).placement == wanted
