"""Has a container of the puppets' image do a job."""

from collections.abc import Callable, Iterator
from pathlib import Path

from docker.types import LogConfig, Mount

from fleet.doctor.browser import JOB, Job
from fleet.doctor.findings import Finding
from fleet.engines import daemon, image
from fleet.engines.docker import HARDENED
from fleet.files.whole import write_whole


def examine_in_container(job: Job, folder: Path, say: Callable[[str], None]) -> Iterator[Finding]:
    api = daemon.connect(timeout_s=1800)
    tag = image.ensure_image(api, say)
    write_whole(folder / JOB, job.model_dump_json().encode(), mode=0o600)
    mounts = [Mount("/job", str(folder), type="bind"), *image.shared_mounts(api, tag)]
    if job.experiment and (replay := job.experiment.rehearsal.replay) and not job.live:
        mounts.append(Mount(replay, replay, type="bind", read_only=True))
    host = api.create_host_config(
        network_mode="bridge" if job.live and job.experiment else "none",
        mounts=mounts,
        log_config=LogConfig(type="json-file"),
        security_opt=daemon.security_options(api),
        **HARDENED,
    )
    command, user = ["python", "-m", "fleet.doctor", "/job"], "{}:{}".format(*daemon.own_user(api))
    container = api.create_container(tag, command, user=user, host_config=host, use_config_proxy=False)["Id"]
    try:
        api.start(container)
        rest = b""
        for chunk in api.logs(container, stderr=False, stream=True, follow=True):
            *lines, rest = (rest + chunk).split(b"\n")
            yield from map(Finding.model_validate_json, lines)
        if api.wait(container)["StatusCode"]:
            log = api.logs(container, stdout=False, tail=10).decode(errors="replace").strip()
            yield Finding.of("failed", "container", log, "A study's puppets would fail in the same way.")
    finally:
        api.remove_container(container, force=True)
