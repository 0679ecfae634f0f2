import json
from pathlib import Path

import pytest
import yaml

from fleet.deploy.kubernetes import choose, user_files
from fleet.deploy.launch import Mode
from fleet.deploy.up import up
from fleet.engines.kubernetes import objects, pods
from fleet.engines.kubernetes.settings import Cluster
from fleet.errors import UserError
from fleet.experiment.load import load_experiment

REGISTRY = {"registry": "registry.example.org/lab"}


@pytest.fixture(autouse=True)
def kubeconfig(tmp_path, monkeypatch, free_port):
    """It names a port of this machine on which nothing listens."""
    config = {
        "clusters": [{"name": "c", "cluster": {"server": f"https://127.0.0.1:{free_port}"}}],
        "users": [{"name": "u", "user": {"token": "t"}}],
        "contexts": [{"name": "lab", "context": {"cluster": "c", "user": "u", "namespace": "audits"}}],
        "current-context": "lab",
    }
    (tmp_path / "kubeconfig").write_text(json.dumps(config))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    monkeypatch.setenv("AUDIT_FLEET_STATE", str(tmp_path / "state"))
    monkeypatch.delenv(choose.REGISTRY, raising=False)


def cluster(live=False):
    return Cluster(run_id="study-1", live=live, namespace="audits", image="image", placement={"p01": "a", "p02": "b"})


def test_a_dry_run_prints_everything_but_secrets_and_makes_nothing(fleet, tmp_path):
    flags = ["--engine=kubernetes", "--registry=registry.example.org/lab", "--namespace=mine", "--memory=1Gi"]
    done = fleet("up", "amazon", *flags, "--dry-run", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    found = list(yaml.safe_load_all(done.stdout))
    kinds = [each["kind"] for each in found]
    assert [kinds.count(kind) for kind in ("Pod", "PersistentVolumeClaim", "StatefulSet", "Role")] == [13, 14, 1, 1]
    assert {each["metadata"]["namespace"] for each in found} == {"mine"}
    assert not any(value for each in found if each["kind"] == "Secret" for value in each.get("data", {}).values())
    puppet = found[-1]["spec"]["containers"][1]
    assert puppet["image"].startswith("registry.example.org/lab/audit-fleet@sha256:")
    assert puppet["resources"]["requests"]["memory"] == "1Gi"
    assert [path.name for path in tmp_path.iterdir()] == ["kubeconfig"]


def test_the_two_containers_of_a_pod_share_no_file_and_get_no_token():
    spec = pods.pair_pod(cluster(), "p01")["spec"]
    sidecar, puppet = ({(m["name"], m.get("subPath")) for m in each["volumeMounts"]} for each in spec["containers"])
    assert not sidecar & puppet and ("data", None) not in sidecar | puppet
    [secret] = [v["secret"] for v in spec["volumes"] if "secret" in v and (v["name"], None) in puppet]
    assert secret["items"] == [{"key": "puppet", "path": "config.json"}]
    assert spec["automountServiceAccountToken"] is False and "shareProcessNamespace" not in spec


def test_a_rehearsals_pods_may_reach_only_the_stand_in_and_live_ones_no_private_address_but_pins():
    def egress(live):
        return next(objects.policies(cluster(live), ["10.1.2.3"], [3128]))["spec"]["egress"]

    supervisor = {"podSelector": {"matchLabels": {"audit-fleet.run": "study-1", "audit-fleet.role": "supervisor"}}}
    assert egress(False) == [{"to": [supervisor], "ports": [{"protocol": "TCP", "port": 21816}]}]
    sites, others = egress(True)
    public, pin = (each["ipBlock"] for each in sites["to"])
    assert {"10.0.0.0/8", "169.254.0.0/16"} <= set(public["except"]) and pin == {"cidr": "10.1.2.3/32"}
    assert {each["port"] for each in others["ports"]} == {53, 3128}


@pytest.mark.parametrize("run_id", ["a" * 20 + "-12345678", "-12345678"])
def test_names_are_valid_and_distinct(run_id):
    own = Cluster(run_id=run_id, live=False)
    names = [own.name(part) for part in ("supervisor", "p01", "P01", "Second puppet", "p" * 99)]
    assert len(set(names)) == 5
    assert all(len(name) <= 52 and name.replace("-", "").isalnum() and name.islower() for name in names)
    assert own.labels()["audit-fleet.run"][0].isalnum()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"registry": ""}, "name a registry"),
        ({"registry": "my-lab"}, "name a registry"),
        ({"registry": "https://ghcr.io/lab"}, "name a registry"),
        ({"context": "other"}, "the kubeconfig has only lab"),
        ({"namespace": "My/Space"}, "only small letters"),
        ({"memory": "512m"}, "--memory 512m: write a quantity of at least 1Mi"),
        ({"run_disk": "50 GB"}, "--run-disk 50 GB: write a quantity"),
        ({}, "does not answer"),
    ],
)
@pytest.mark.slow
def test_a_mistake_is_named_before_anything_is_made(tmp_path, options, complaint):
    with pytest.raises((UserError, OSError), match=complaint):
        up(load_experiment("amazon"), Mode(), tmp_path / "run", "kubernetes", options=REGISTRY | options)
    assert [path.name for path in tmp_path.iterdir()] == ["kubeconfig"]


def test_cluster_options_do_not_start_a_run_on_another_engine(tmp_path):
    with pytest.raises(UserError, match="--registry goes with --engine kubernetes"):
        up(load_experiment("amazon"), Mode(), tmp_path / "run", options=REGISTRY)


@pytest.mark.parametrize("text", [None, "a: [", "just words"])
def test_a_missing_or_broken_kubeconfig_is_named(tmp_path, text):
    (tmp_path / "kubeconfig").unlink() if text is None else (tmp_path / "kubeconfig").write_text(text)
    with pytest.raises(UserError, match="no kubeconfig can be read"):
        choose.settle(REGISTRY, False)


def test_a_run_remembers_its_options_and_once_started_its_namespace(tmp_path, monkeypatch):
    choose.settle(REGISTRY | {"cpu": "2"}, False).save(tmp_path)
    monkeypatch.delenv("KUBECONFIG")
    again = choose.settle({"memory": "1Gi"}, False, tmp_path)
    assert (again.context, again.namespace, again.cpu, again.memory) == ("lab", "audits", "2", "1Gi")
    assert again.kubeconfig == str(tmp_path / "kubeconfig")
    assert choose.settle({"namespace": "mended"}, False, tmp_path).namespace == "mended"
    again.model_copy(update={"image": "pushed"}).save(tmp_path)
    with pytest.raises(UserError, match="volumes are in the namespace audits"):
        choose.settle({"namespace": "other"}, False, tmp_path)


def test_a_users_file_may_not_hide_a_folder_of_the_image(tmp_path):
    assert user_files.folders_to_mount([tmp_path / "labels.csv"]) == [str(tmp_path)]
    with pytest.raises(UserError, match="cannot have this folder"):
        user_files.folders_to_mount([Path("/tmp/labels.csv")])
