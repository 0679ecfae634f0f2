"""What a live run needs from its user: a contact, accounts, proxies, an authority, items and videos."""

import base64
import binascii
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from fleet.errors import UserError
from fleet.experiment.model import Experiment
from fleet.files.sheets import read_table, read_text
from fleet.plan.assign import assign
from fleet.plan.steps import Puppet
from fleet.rehearsal.base import find_stand_in
from fleet.sites import Site
from fleet.store.run import MANIFEST, read_manifest

_ACCOUNT = {"e_mail": "email", "email_address": "email", "otp": "otp_secret", "totp_secret": "otp_secret"}


def missing_for_live(experiment: Experiment, site: Site) -> list[str]:
    puppets = assign(experiment)
    missing = [] if experiment.contact.strip() else ["contact: who is responsible for the study, and how to reach them"]
    missing += dict.fromkeys(missing_lists(experiment, puppets))
    if invented := _invented_items(experiment):
        missing.append(f"search.items: the items of a live pilot; {invented[0]} is a rehearsal's invention")
    readers: list[Callable[[], object]] = [
        lambda: read_accounts(experiment, site, puppets),
        lambda: read_proxies(experiment, puppets),
        lambda: read_authority(experiment),
        lambda: _check_labels(experiment),
    ]
    for read in readers:
        try:
            read()
        except UserError as error:
            missing.append(str(error))
    return missing


def missing_lists(experiment: Experiment, puppets: Sequence[Puppet]) -> Iterator[str]:
    search, tree = experiment.search, experiment.tree
    for settings in (puppet.settings for puppet in puppets):
        if search and settings.treatment:
            count, wanted = len(search.items.get(settings.treatment, ())), search.items_per_treatment
            if count != wanted:
                yield f"search.items: {wanted} items for the treatment {settings.treatment}; there are {count}"
        if tree and settings.training:
            count, wanted = len(tree.training.get(settings.training, ())), tree.training_videos
            if count != wanted:
                yield f"tree.training.{settings.training}: {wanted} videos (tree.training_videos); there are {count}"
        if tree and settings.seed_video not in tree.seeds:
            yield f"tree.seeds: a video for the seed {settings.seed_video}"


def _invented_items(experiment: Experiment) -> list[str]:
    """A rehearsal's pilot writes the same file as a live one."""
    items = [item for ids in experiment.search.items.values() for item in ids] if experiment.search else []
    try:
        stand_in = find_stand_in(experiment) if items else None
    except UserError:
        return []
    return [item for item in items if stand_in and stand_in.label(item) is not None]


def _check_labels(experiment: Experiment) -> None:
    name = experiment.files.labels
    if name and Path(name, MANIFEST).is_file() and read_manifest(Path(name)).simulated:
        raise UserError(f"files.labels: the labels of a live pilot; {name} is a rehearsal")


def needing_accounts(site: Site, puppets: Sequence[Puppet]) -> list[str]:
    return [puppet.name for puppet in puppets if puppet.settings.signed_in and site.signs_in_itself]


def read_accounts(
    experiment: Experiment, site: Site, puppets: Sequence[Puppet], before: Mapping[str, Mapping[str, str]] | None = None
) -> dict[str, dict[str, str]]:
    """Accounts go to the puppets in the file's order; the puppets were drawn into arms at random.

    A puppet keeps its account from `before`, in whichever row that now is.
    """
    names = needing_accounts(site, puppets)
    if not names:
        return {}
    path = _named_file("accounts", experiment.files.accounts, f"{len(names)} accounts (email, password, otp_secret)")
    accounts: dict[str, dict[str, str]] = {}
    for row in read_table(path, ["email", "password"], _ACCOUNT):
        secret = row["otp_secret"].replace(" ", "").upper()
        if not row["email"] or not row["password"]:
            raise row.error("the email or the password is empty")
        if row["email"].lower() in accounts:
            raise row.error("this account is listed twice")
        try:
            base64.b32decode(secret + "=" * (-len(secret) % 8))
        except (binascii.Error, ValueError):
            raise row.error("otp_secret is not the key shown when an authenticator app is set up") from None
        accounts[row["email"].lower()] = {"email": row["email"], "password": row["password"], "otp_secret": secret}
    if len(accounts) < len(names):
        raise UserError(f"files.accounts: {len(names)} accounts; {path} has {len(accounts)}")
    emails = {name: account["email"].lower() for name, account in (before or {}).items()}
    kept = {name: accounts.pop(email) for name, email in emails.items() if email in accounts}
    return kept | dict(zip((name for name in names if name not in kept), accounts.values(), strict=False))


def read_proxies(
    experiment: Experiment, puppets: Sequence[Puppet], before: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Each puppet keeps one proxy of its group; they are dealt out in turn. One from `before` stays while listed."""
    wanted = {puppet.name: puppet.settings.proxy.lower() for puppet in puppets if puppet.settings.proxy}
    if not wanted:
        return {}
    path = _named_file("proxies", experiment.files.proxies, "proxies (group, url)")
    groups: dict[str, list[str]] = {}
    for row in read_table(path, ["group", "url"]):
        if urlsplit(row["url"]).scheme not in ("http", "https"):
            raise row.error("the url must begin with http:// or https://")
        groups.setdefault(row["group"].lower(), []).append(row["url"])
    dealt = {}
    for name, group in wanted.items():
        if group not in groups:
            raise UserError(f"files.proxies: a proxy of the group {group}; {path} has none")
        dealt[name] = before[name] if before and before.get(name) in groups[group] else groups[group][0]
        groups[group].append(groups[group].pop(0))
    return dealt


def read_authority(experiment: Experiment) -> str | None:
    """The certificates of `files.certificate_authority` as PEM text, without any key that the file also holds."""
    name = experiment.files.certificate_authority
    if name is None:
        return None
    wanted = "files.certificate_authority: a PEM file of certificates"
    if not Path(name).is_file():
        raise UserError(f"{wanted}; {name} is not there")
    try:
        certificates = x509.load_pem_x509_certificates(read_text(Path(name)).encode())
    except (UserError, ValueError):
        raise UserError(
            f"{wanted}; {name} holds none, or a damaged one. Each begins with -----BEGIN CERTIFICATE-----, and"
            " `openssl x509 -inform der -in FILE` prints a binary one in that form"
        ) from None
    if (last := max(each.not_valid_after_utc for each in certificates)) < datetime.now(UTC):
        raise UserError(f"{wanted} that are still valid; those in {name} ran out on {last:%Y-%m-%d}")
    return "".join(each.public_bytes(Encoding.PEM).decode() for each in certificates)


def _named_file(key: str, name: str | None, holding: str) -> Path:
    if name is None or not Path(name).is_file():
        raise UserError(f"files.{key}: a table of {holding}" + (f"; {name} is not there" if name else ""))
    return Path(name)
