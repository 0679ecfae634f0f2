"""Factors whose levels come with accounts or proxies of their own, by a column of that table."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from fleet.experiment.arms import Arm
from fleet.experiment.model import Experiment
from fleet.files.sheets import Table, column_name, read_table

ACCOUNT_COLUMNS = ("email", "password", "otp_secret")
_SECOND_FACTOR = (
    f"{kind}{ending}" for kind in ("otp", "totp", "2fa", "mfa", "authenticator") for ending in ("_secret", "_key", "")
)
_ALIASES = {
    "accounts": {
        **dict.fromkeys(("e_mail", "email_address", "e_mail_address"), "email"),
        **dict.fromkeys(_SECOND_FACTOR, "otp_secret"),
    },
    "proxies": dict.fromkeys(("proxy_url", "proxy"), "url"),
}
_FIRST = {"accounts": "email", "proxies": "url"}
_NOTE = re.compile(
    r"(#|(notes?|comments?|remarks?|memo|description|recovery|backup|phone|created)(?![a-z])).*|.*_(notes?|comments?)"
    r"|(first|last|full|user|display)?_?name|id|no\.?|nr\.?|number|owner|date|date_created"
)


def table_of(kind: str, path: Path, *also_required: str) -> Table:
    """`kind` is "accounts" or "proxies"."""
    return read_table(path, [_FIRST[kind], *also_required], _ALIASES[kind])


def is_note(column: str) -> bool:
    """Whether the column's name says that it is for the user's own records."""
    return bool(_NOTE.fullmatch(column))


def mark_bound(raw: dict[str, Any]) -> None:
    """Add to `bound` each factor that names a column of a table. The tables are not frozen into a run, but this is."""
    factors, files = raw.get("factors"), raw.get("files")
    if not (isinstance(factors, dict) and isinstance(files, dict) and isinstance(raw.get("bound", {}), dict)):
        return
    for kind, first in _FIRST.items():
        if isinstance(name := files.get(kind), str) and Path(name).is_file() and Path(name).stat().st_size:
            columns = set(table_of(kind, Path(name)).columns) - {first, "group"}
            for factor in (factor for factor in factors if column_name(factor) in columns):
                raw.setdefault("bound", {}).setdefault(factor, kind)


def faults_of_bound(experiment: Experiment, arms: Sequence[Arm]) -> Iterator[str]:
    for factor, kind in experiment.bound.items():
        if factor not in experiment.factors:
            yield f"bound.{factor}: there is no such factor"
        elif kind == "accounts" and not any(arm.settings.signed_in for arm in arms if arm.levels):
            yield f'factors.{factor}: goes with the accounts, but no puppet signs in; set puppets.account = "full"'
