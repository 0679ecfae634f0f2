"""Finding the daemon, and the kinds of it that this machine lacks. No test here connects to one."""

import hashlib
import json
import os
from unittest.mock import Mock

import pytest

from fleet.deploy.deployments import choose_engine
from fleet.engines import daemon
from fleet.errors import UserError


@pytest.fixture(autouse=True)
def no_docker(tmp_path, monkeypatch):
    for name in ("DOCKER_HOST", "DOCKER_CONTEXT"):
        monkeypatch.delenv(name, raising=False)
    for name in ("DOCKER_CONFIG", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "config.json").write_text("{}")
    monkeypatch.setattr(daemon, "SOCKET", str(tmp_path / "system.sock"))


def add_context(folder, name, host):
    meta = folder / "contexts/meta" / hashlib.sha256(name.encode()).hexdigest() / "meta.json"
    meta.parent.mkdir(parents=True)
    meta.write_text(json.dumps({"Name": name, "Metadata": {}, "Endpoints": {"docker": {"Host": host}}}))


def test_each_way_to_name_a_daemon_comes_before_the_one_before_it(tmp_path, monkeypatch):
    assert daemon.address() == f"unix://{tmp_path}/system.sock"
    (tmp_path / "podman").mkdir()
    for name in ("podman/podman.sock", "docker.sock", "system.sock"):
        (tmp_path / name).touch()
        assert daemon.address() == f"unix://{tmp_path}/{name}"
    for name in ("desktop-linux", "colima"):
        add_context(tmp_path, name, f"unix://{tmp_path}/{name}")
    (tmp_path / "config.json").write_text('{"currentContext": "desktop-linux"}')
    assert daemon.address() == f"unix://{tmp_path}/desktop-linux"
    monkeypatch.setenv("DOCKER_CONTEXT", "colima")
    assert daemon.address() == f"unix://{tmp_path}/colima"
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/named")
    assert daemon.address() == f"unix://{tmp_path}/named"


@pytest.mark.parametrize(("name", "complaint"), [("far", "only a local socket"), ("typo", "does not exist")])
def test_a_context_that_will_not_do_is_named(tmp_path, monkeypatch, free_port, name, complaint):
    add_context(tmp_path, "far", f"tcp://127.0.0.1:{free_port}")
    monkeypatch.setenv("DOCKER_CONTEXT", name)
    with pytest.raises(OSError, match=complaint):
        daemon.connect()


def described(**info):
    plain = {"SecurityOptions": ["name=seccomp"], "DockerRootDir": "/var/lib/docker", "OperatingSystem": "Debian"}
    return Mock(info=lambda: plain | info)


def test_containers_are_set_up_for_the_kind_of_daemon(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "getuid", lambda: 1000)
    (socket := tmp_path / "docker.sock").touch()
    plain, rootless = described(), described(SecurityOptions=["name=seccomp", "name=rootless"])
    assert (daemon.own_user(plain), daemon.own_user(rootless)) == ((1000, os.getgid()), (0, 0))
    assert daemon.socket_to_mount(plain) == (str(socket), socket.stat().st_gid)
    assert daemon.socket_to_mount(rootless) == (str(socket), 0)
    assert daemon.socket_to_mount(described(OperatingSystem="Docker Desktop")) == (daemon.SOCKET, 0)
    assert daemon.security_options(plain) == ["no-new-privileges"]
    assert daemon.security_options(described(DockerRootDir="/var/snap/docker/common/var-lib-docker")) == []


def test_podman_is_named_and_runs_no_study(monkeypatch):
    podman, said = Mock(version=lambda: {"Components": [{"Name": "Podman Engine"}]}), []
    monkeypatch.setattr(daemon, "connect", lambda **_: podman)
    assert choose_engine(None, said.append) == "local" and "is Podman" in said[0]
    with pytest.raises(UserError, match="is Podman"):
        choose_engine(None, live=True)
