"""Each pair's configuration: where it may go, its limits and its secrets."""

import itertools
from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from fleet.plan.steps import Puppet
from fleet.sites import Scope, Site
from fleet.store.private import Private
from fleet.store.run import Run
from fleet.supervisor.limits import end_of
from fleet.wire.configs import puppet_config, sidecar_config
from fleet.wire.pair import PairSpec
from fleet.wire.target import Target


def scope_of(run: Run, site: Site, puppet: Puppet) -> Scope:
    service = urlsplit(run.experiment.address_service or "").hostname
    return site.scope(puppet.settings).with_hosts([*run.experiment.hosts, *([service] if service else [])])


def places(run: Run) -> dict[str, int]:
    """The index of each pair's addresses. With `at_once`, each wave takes over those of the one before."""
    waves = itertools.groupby(run.manifest.puppets, key=lambda puppet: run.experiment.at_once and puppet.wave)
    return {puppet.name: index for _, wave in waves for index, puppet in enumerate(wave)}


def spare_place(run: Run) -> int:
    """One that no puppet has had, so that a stand-in's log does not take the spare for one."""
    return max(places(run).values()) + 1


class PairSpecs(Mapping[str, PairSpec]):
    """By puppet. Each is made when it is asked for, as a run may have many more puppets than run at once."""

    def __init__(self, run: Run, site: Site, private: Private, target: Target) -> None:
        self._run, self._site, self._private, self._target = run, site, private, target
        self._puppets, self._places = {puppet.name: puppet for puppet in run.manifest.puppets}, places(run)

    def __iter__(self) -> Iterator[str]:
        return iter(self._puppets)

    def __len__(self) -> int:
        return len(self._puppets)

    def __getitem__(self, name: str) -> PairSpec:
        run, private, puppet = self._run, self._private, self._puppets[name]
        token, account = private.token_for(name), private.accounts.get(name, {})
        sidecar = sidecar_config(
            name=name,
            token=token,
            ca=private.ca[0],
            target=self._target,
            scope=scope_of(run, self._site, puppet),
            secrets=[account[key] for key in ("password", "otp_secret") if account.get(key)],
            requests=run.experiment.limits.requests_per_puppet,
            end=end_of(run),
            upstream_proxy=private.proxies.get(name),
        )
        browser = puppet_config(
            name=name, token=token, ca=private.ca[1], site=run.experiment.site, settings=puppet.settings
        )
        return PairSpec(name, self._places[name], browser, sidecar)
