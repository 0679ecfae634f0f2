"""What a run knows of its cluster, and the names of its things there."""

import hashlib
import re
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from fleet.errors import UserError
from fleet.files.whole import write_whole

FILE = "cluster.json"
RUN, ROLE = "audit-fleet.run", "audit-fleet.role"
# On the loopback of the supervisor's pod, where only a port-forward reaches them.
PORTS = {"supervisor": 21820, "prometheus": 21821, "alertmanager": 21822, "server": 21823}


class Options(BaseModel):
    """The user's choices. `cpu`, `memory` and `disk` are one puppet's; `run_disk` is the supervisor's volume."""

    registry: str = ""
    context: str | None = None
    namespace: str | None = None
    nodes: str = ""
    storage_class: str | None = None
    pull_secret: str | None = None
    cpu: str = "100m"
    memory: str = "512Mi"
    disk: str = "2Gi"
    run_disk: str = "50Gi"


class Cluster(Options):
    """`placement` gives each puppet's node. `stand_in` is the address at which pods reach the supervisor's machine."""

    run_id: str
    live: bool
    kubeconfig: str | None = None
    image: str = ""
    placement: dict[str, str] = {}
    stand_in: str | None = None

    @classmethod
    def load(cls, state_folder: Path) -> Self:
        path = state_folder / FILE
        if not path.is_file():
            raise UserError(f"{path}: not there; `fleet up --engine kubernetes` writes it")
        return cls.model_validate_json(path.read_bytes())

    def save(self, state_folder: Path) -> None:
        write_whole(state_folder / FILE, self.model_dump_json(indent=1).encode())

    def name(self, part: str) -> str:
        """A DNS label, and distinct wherever the parts are. `part` is a puppet's name, or a role."""
        if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,14}[a-z0-9])?", part):
            part = hashlib.sha256(part.encode()).hexdigest()[:12]
        return f"fleet-{self.run_id.strip('-')}-{part}"

    @property
    def supervisor_pod(self) -> str:
        return f"{self.name('supervisor')}-0"

    @property
    def in_namespace(self) -> dict[str, str]:
        return {"namespace": self.namespace} if self.namespace else {}

    def labels(self, role: str | None = None) -> dict[str, str]:
        return {RUN: self.run_id.strip("-")} | ({ROLE: role} if role else {})
