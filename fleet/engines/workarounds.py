"""Building and running the image on a machine that reaches no registry, or whose storage driver is slow.

An ordinary Docker needs none of this. docs/how-to/images.md has the measurements that justify each part.
"""

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Collection, Mapping
from datetime import UTC, datetime
from pathlib import Path

from docker import APIClient
from docker.types import Mount

from fleet.engines import context, daemon
from fleet.errors import UserError
from fleet.home import cache_folder

OWN_BASE = "audit-fleet-base:trixie"
# Not /usr as a whole: that would hide the init program that Docker puts in /usr/sbin.
HEAVY_FOLDERS = ("/opt", "/usr/bin", "/usr/lib", "/usr/share")
LABEL = "audit-fleet.toolchain"


def make_base(api: APIClient, variable: str) -> str:
    """A Debian image from Debian's packages. `variable` is the one by which the user can name another."""
    if os.geteuid() != 0 or not (shutil.which("debootstrap") or shutil.which("apt-get")):
        raise UserError(
            "making a base image needs root and debootstrap. Run this once, then try again:\n"
            "  sudo debootstrap --variant=minbase trixie base && sudo truncate -s 0 base/etc/resolv.conf\n"
            f"  sudo tar -C base -c . | docker import - {OWN_BASE}\n"
            f"Or set {variable} to a Debian 13 image that you can reach."
        )
    script = """
        command -v debootstrap || { apt-get update; apt-get install -y debootstrap debian-archive-keyring; }
        debootstrap --variant=minbase trixie "$PWD/root"
        truncate -s 0 root/etc/resolv.conf root/etc/hostname
        tar -C root --exclude='*.deb' --exclude='./var/lib/apt/lists/*_*' -cf root.tar .
    """
    # Not in /tmp, which is often mounted so that nothing in it can run.
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        command = ["env", "DEBIAN_FRONTEND=noninteractive", "sh", "-ec", script]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode:
            raise OSError(f"the base image could not be made:\n{(done.stdout + done.stderr)[-2000:]}")
        reply = api.import_image_from_file(str(Path(scratch, "root.tar")), *OWN_BASE.split(":"))
    if not daemon.has_image(api, OWN_BASE):
        raise OSError(f"Docker did not take the base image: {reply}")
    return OWN_BASE


def slow_storage(api: APIClient) -> bool:
    return api.info()["Driver"] in ("fuse-overlayfs", "vfs")


def shared_mounts(api: APIClient, toolchain: str) -> list[Mount]:
    """Nothing, unless `share_folders` has made the volumes whole."""
    present = {volume["Name"] for volume in api.volumes({"label": f"{LABEL}={toolchain}"})["Volumes"] or []}
    if not present.issuperset(_volume(toolchain, part) for part in (*HEAVY_FOLDERS, "/filled")):
        return []
    return [Mount(folder, _volume(toolchain, folder), read_only=True, no_copy=True) for folder in HEAVY_FOLDERS]


def share_folders(api: APIClient, toolchain: str, say: Callable[[str], None]) -> None:
    """Copy the heavy folders into volumes. Otherwise each container reads them through a page cache of its own."""
    if shared_mounts(api, toolchain):
        return
    say("Copying Firefox and the libraries into volumes that all containers share (once)")
    labels = {LABEL: toolchain}
    # A copy that was cut short may have left its container and half-filled volumes.
    for container in api.containers(all=True, filters={"label": f"{LABEL}={toolchain}"}):
        api.remove_container(container["Id"], force=True)
    for part in ("/filled", *HEAVY_FOLDERS):
        with daemon.unless_gone_or_busy():
            api.remove_volume(_volume(toolchain, part))
    # Docker fills an empty volume from the image when a container is made with it.
    empty = [Mount(folder, _volume(toolchain, folder), labels=labels) for folder in HEAVY_FOLDERS]
    host = api.create_host_config(mounts=empty, network_mode="none")
    api.remove_container(api.create_container(toolchain, ["true"], host_config=host, labels=labels)["Id"])
    api.create_volume(_volume(toolchain, "/filled"), labels=labels)


def remove_shared_folders(api: APIClient, but: Collection[str]) -> None:
    for volume in api.volumes({"label": LABEL})["Volumes"] or []:
        if volume["Labels"][LABEL] not in but:
            with daemon.unless_gone_or_busy():
                api.remove_volume(volume["Name"])


def add_code(api: APIClient, files: Mapping[str, bytes], toolchain: str, tag: str) -> None:
    """The Dockerfile's last stage without the builder, which would read the whole toolchain after each instruction."""
    layer = _install(api, files, toolchain)
    below = daemon.inspect_image(api, toolchain)
    layers = [*below["RootFS"]["Layers"], f"sha256:{hashlib.sha256(layer).hexdigest()}"]
    config = {
        "architecture": below["Architecture"],
        "os": below["Os"],
        "created": datetime.now(UTC).isoformat(),
        "config": {**below["Config"], "User": "10001:10001"},
        "rootfs": {"type": "layers", "diff_ids": layers},
    }
    # Docker does not open the files of layers that it has already, so only the last is sent.
    names = [f"{number}.tar" for number in range(len(layers))]
    manifest = [{"Config": "config.json", "RepoTags": [tag], "Layers": names}]
    parts = {"manifest.json": json.dumps(manifest).encode(), "config.json": json.dumps(config).encode()}
    archive = context.archive({**parts, names[-1]: layer}).read()
    for event in api.load_image(archive):  # type: ignore[no-untyped-call]
        if error := daemon.error_in(event):
            raise OSError(f"building {tag} failed: {error}")


def _install(api: APIClient, files: Mapping[str, bytes], toolchain: str) -> bytes:
    host = api.create_host_config(network_mode="none", mounts=shared_mounts(api, toolchain))
    command = ["sh", "/source/fleet/engines/install-code.sh"]
    container = api.create_container(toolchain, command, host_config=host, labels={LABEL: toolchain})["Id"]
    try:
        api.put_archive(container, "/", context.archive({f"source/{name}": data for name, data in files.items()}))
        api.start(container)
        if api.wait(container, timeout=1800)["StatusCode"]:
            raise OSError(f"the code could not be installed:\n{api.logs(container, tail=30).decode(errors='replace')}")
        return b"".join(api.get_archive(container, "/app")[0])
    finally:
        api.remove_container(container, force=True)


def _volume(toolchain: str, folder: str) -> str:
    return (toolchain + folder).replace(":", "-").replace("/", "-")
