"""`python -m fleet.deploy.kubernetes.tunnel STATE`: the run's presence on the user's machine.

It forwards the run's local ports to the supervisor's pod, and keeps the run folder current. The run does not need it.
"""

import json
import logging
import select
import socket
import sys
import threading
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from fleet.deploy import base
from fleet.deploy.kubernetes.pull import ClusterRun
from fleet.deploy.started import Started
from fleet.engines.kubernetes.api import Api
from fleet.engines.kubernetes.settings import PORTS, Cluster

FORWARDED = ("supervisor", "prometheus")
PULL_EVERY_S, RETRY_S = 5, 15
IDLE_PER_BUSY = 5
"""A large journal is pulled less often, as each snapshot holds the supervisor's writes up for a moment."""

log = logging.getLogger(__name__)


def cluster_run(api: Api, cluster: Cluster, record: Started) -> ClusterRun:
    return ClusterRun(record, partial(api.connect, cluster.supervisor_pod, PORTS["server"]))


def forward(api: Api, pod: str, port: int, listener: socket.socket) -> None:
    def carry(near: socket.socket) -> None:
        with near, suppress(OSError), closing(api.connect(pod, port)) as far:
            while data := (source := select.select([near, far], [], [])[0][0]).recv(2**16):
                (far if source is near else near).sendall(data)

    while True:
        threading.Thread(target=carry, args=[listener.accept()[0]], daemon=True).start()


def main(state_folder: Path) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    cluster = Cluster.load(state_folder)
    api, ports = Api(cluster), json.loads((state_folder / base.PORTS).read_bytes())
    for service in FORWARDED:
        arguments = (api, cluster.supervisor_pod, PORTS[service], socket.create_server(("127.0.0.1", ports[service])))
        threading.Thread(target=forward, args=arguments, daemon=True).start()
    while record := Started.load(state_folder):  # `fleet up` may have named another folder.
        began = time.monotonic()
        try:
            cluster_run(api, cluster, record).pull()
        except OSError as error:
            log.warning("%s", error)
            time.sleep(RETRY_S)
        else:
            time.sleep(min(600, max(PULL_EVERY_S, IDLE_PER_BUSY * (time.monotonic() - began))))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
