import io
import secrets
from types import SimpleNamespace

import pytest

from fleet.deploy.deployments import deployment
from fleet.deploy.profiles import Owner
from fleet.deploy.started import Started


@pytest.mark.parametrize("engine", ["local", pytest.param("docker", marks=pytest.mark.docker)])
def test_a_profile_comes_back_as_it_was_written(engine, tmp_path, request):
    if engine == "docker":
        request.getfixturevalue("docker_api")
    manifest = SimpleNamespace(
        id=f"test-{secrets.token_hex(4)}", puppets=[SimpleNamespace(name="p01")], simulated=False, versions={}
    )
    deployed, owner = deployment(Started(manifest.id, engine, tmp_path, tmp_path)), Owner("puppet", "p01")
    files, found = {"mark": b"1", "profile/cookies.sqlite": b"cookies", "profile/storage/é/data": b""}, {}
    profiles = deployed.profiles(manifest, print)
    try:
        profiles.write(owner, [(name, len(data), io.BytesIO(data)) for name, data in files.items()])
        assert profiles.present() == [owner]
        profiles.read(owner, lambda file: found.update({file[0]: file[2].read()}))
    finally:
        deployed.down(purge=True)
    assert found == files and not profiles.present()
