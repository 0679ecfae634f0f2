"""The host's side of `fleet status`, `login`, `pause` and `resume`: finding a run, and asking its services."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import urllib3

from fleet.deploy.deployments import deployment_of
from fleet.deploy.started import Started, recorded
from fleet.errors import UserError
from fleet.monitoring.heartbeat import ALERT
from fleet.store.private import Private
from fleet.store.run import MANIFEST, Run


class Remote:
    """A run as seen from outside its supervisor."""

    def __init__(self, folder: Path) -> None:
        self.deployment = deployment = deployment_of(folder.resolve())
        # A copy of a run folder has the id of the original, but not its supervisor.
        original = Started.load(deployment.state) == deployment.record
        self.unreachable = original and not deployment.fetch()
        self.run, self.running = Run(folder), False
        if original and not self.unreachable:
            with suppress(OSError):  # With no Docker daemon, nothing runs.
                self.running = deployment.running()
        self._services = deployment.addresses() if self.running else {}

    def addresses(self) -> dict[str, str]:
        found = {name: url for name, url in self._services.items() if name in ("grafana", "prometheus")}
        if self.running:
            found["page"] = f"{self._services['supervisor']}/{Private.load(self.deployment.state).web_token('look')}/"
        return found

    def alerts(self) -> list[str] | None:
        """The names of those that fire; None if there is no Prometheus to ask."""
        with suppress(KeyError, ValueError, urllib3.exceptions.HTTPError):
            answer = urllib3.request("GET", f"{self._services['prometheus']}/api/v1/alerts", timeout=3, retries=False)
            alerts = answer.json()["data"]["alerts"]
            return sorted({alert["labels"]["alertname"] for alert in alerts if alert["state"] == "firing"} - {ALERT})
        return None

    def control_address(self, path: str) -> str:
        if self.run.finished:
            raise UserError(f"{self.run.folder}: the run is over")
        if self.unreachable:
            raise UserError(f"{self.run.folder}: its cluster cannot be reached; the run may be going on")
        if not self.running:
            raise UserError(f"{self.run.folder}: its supervisor is not running; `fleet up` resumes the run")
        return f"{self._services['supervisor']}/{Private.load(self.deployment.state).web_token('control')}/{path}"

    def ask(self, command: str, **arguments: str | None) -> str:
        """The supervisor's answer, which may have to wait for the end of a step."""
        try:
            patience = urllib3.Timeout(connect=10, read=None)
            address = self.control_address(command)
            answer = urllib3.request("POST", address, json=arguments, timeout=patience, retries=False)
        except urllib3.exceptions.HTTPError as error:
            raise UserError(f"{self.run.folder}: its supervisor does not answer; it may still be starting") from error
        if answer.status != 200:
            raise UserError(answer.data.decode(errors="replace"))
        self.deployment.fetch()
        return answer.data.decode()


def named(run: str) -> Remote:
    """By folder or id."""
    return Remote(Path(run) if Path(run).exists() else next((r.folder for r in recorded() if r.id == run), Path(run)))


def current() -> list[Remote]:
    """This user's runs that are unfinished or still up; failing those, the latest."""
    remotes = sorted(_readable(), key=lambda remote: remote.run.manifest.created)
    return [remote for remote in remotes if remote.running or not remote.run.finished] or remotes[-1:]


def under_way(run: str | None) -> Remote:
    """The run that was named, or else the only one that a command could be meant for."""
    if run is not None:
        return named(run)
    remotes = [remote for remote in _readable() if (remote.running or remote.unreachable) and not remote.run.finished]
    if not remotes:
        raise UserError("none of your runs is under way; `fleet up` starts or resumes one")
    if len(remotes) > 1:
        folders = "".join(f"\n- {remote.run.folder}" for remote in remotes)
        raise UserError(f"several runs are under way, so name one with --run:{folders}")
    return remotes[0]


def _readable() -> Iterator[Remote]:
    for folder in {record.folder for record in recorded()}:
        try:
            if (folder / MANIFEST).exists():
                yield Remote(folder)
        except UserError as error:
            print(f"fleet: {error}", file=sys.stderr)
