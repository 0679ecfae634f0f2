"""Each pair's configuration: where it may go, its limits and its secrets."""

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


def pair_specs(run: Run, site: Site, private: Private, target: Target) -> dict[str, PairSpec]:
    experiment, manifest = run.experiment, run.manifest
    specs = {}
    for index, puppet in enumerate(manifest.puppets):
        name, token = puppet.name, private.token_for(puppet.name)
        account = private.accounts.get(name, {})
        sidecar = sidecar_config(
            name=name,
            token=token,
            ca=private.ca[0],
            target=target,
            scope=scope_of(run, site, puppet),
            secrets=[account[key] for key in ("password", "otp_secret") if account.get(key)],
            requests=experiment.limits.requests_per_puppet,
            end=end_of(run),
            upstream_proxy=private.proxies.get(name),
        )
        browser = puppet_config(
            name=name, token=token, ca=private.ca[1], site=experiment.site, settings=puppet.settings
        )
        specs[name] = PairSpec(name, index, browser, sidecar)
    return specs
