"""What the puppets of a run are given: where names lead, and each pair's configuration."""

import asyncio
import ipaddress
import socket
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from time import time as now
from urllib.parse import urlsplit

from fleet.engines.base import Engine, PairSpec
from fleet.errors import UserError
from fleet.plan.steps import Puppet
from fleet.sites import Scope, Site
from fleet.store.journal import Event
from fleet.store.private import Private
from fleet.store.run import Run
from fleet.supervisor.crew import Crew
from fleet.target import Target
from fleet.wire.configs import puppet_config, sidecar_config
from fleet.wire.link import Ledger

SPARE_DAYS = 7


def scope_of(run: Run, site: Site, puppet: Puppet) -> Scope:
    service = urlsplit(run.experiment.address_service or "").hostname
    return site.scope(puppet.settings).with_hosts([*run.experiment.hosts, *([service] if service else [])])


def start_target(run: Run, site: Site, private: Private, engine: Engine) -> Target:
    """Start the stand-in, or pin the real names once for the whole fleet."""
    if private.site_ca:
        experiment = run.experiment.model_dump(mode="json")
        config = {"experiment": experiment, "ca": private.site_ca[0], "token": private.token_for("stand-in")}
        return Target(stand_in=engine.start_stand_in(config), upstream_ca=private.site_ca[1])
    pins = run.manifest.pins | run.experiment.pins
    pins |= {host: found[0] for host in _hosts(run, site) if host not in pins and (found := resolve(host))}
    if unknown := [host for host in _hosts(run, site, first=1) if host not in pins]:
        raise UserError(f"{unknown[0]} has no public address; if it is a server of your own, give it one under [pins]")
    run.update_manifest(pins=pins)
    return Target(pins=pins)


def _hosts(run: Run, site: Site, first: int | None = None) -> set[str]:
    """The first host of a scope is the site itself; a run can start without the others."""
    entries = (entry for puppet in run.manifest.puppets for entry in scope_of(run, site, puppet).hosts[:first])
    return {entry.lower().partition(":")[0] for entry in entries}


def resolve(host: str) -> list[str]:
    try:
        found = socket.getaddrinfo(host, 443, socket.AF_INET, socket.SOCK_STREAM)
    except socket.gaierror:
        return []
    return [str(address) for *_, (address, *_) in found if ipaddress.ip_address(address).is_global]


def pair_specs(run: Run, site: Site, private: Private, target: Target) -> dict[str, PairSpec]:
    experiment, manifest = run.experiment, run.manifest
    created = datetime.fromtimestamp(manifest.created, experiment.zone).date()
    last_day = experiment.limits.end or created + timedelta(days=manifest.days * manifest.waves + SPARE_DAYS)
    end = datetime.combine(last_day, time.max, experiment.zone).timestamp()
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
            end=end,
            upstream_proxy=private.proxies.get(name),
        )
        browser = puppet_config(
            name=name, token=token, ca=private.ca[1], site=experiment.site, settings=puppet.settings
        )
        specs[name] = PairSpec(name, index, browser, sidecar)
    return specs


async def share_pins(run: Run, site: Site, private: Private, crew: Crew, ledgers: Sequence[Ledger]) -> None:
    """Between steps of a live run: a name first met by one puppet is pinned for all, and a dead pin is changed."""
    known = run.manifest.pins
    pins = {host: address for ledger in reversed(ledgers) for host, address in ledger.pins.items()} | known
    events = []
    dead = {host for ledger in ledgers for host in ledger.dead_pins} - set(run.experiment.pins)
    for host in sorted(dead | (_hosts(run, site) - set(pins))):
        if others := [address for address in await asyncio.to_thread(resolve, host) if address != pins.get(host)]:
            events.append(Event("repinned", f"{host}: {pins.get(host, 'no address')} -> {others[0]}"))
            pins[host] = others[0]
    if pins != known:
        with run.journal.transaction():
            run.journal.add_events(now(), events)
        run.update_manifest(pins=pins)
        crew.specs = pair_specs(run, site, private, Target(pins=pins))
        # A sidecar that is down gets the pins when it is started again.
        await asyncio.gather(*(link.repin(pins) for link in crew.links.values()), return_exceptions=True)
