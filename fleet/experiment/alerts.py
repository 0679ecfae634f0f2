"""Checks of the `[alerts]` table."""

import re
from collections.abc import Iterator
from urllib.parse import SplitResult, urlsplit

from fleet.experiment.model import Alerts

WEBHOOK_TOKEN = "AUDIT_FLEET_WEBHOOK_TOKEN"
_ADDRESS = r"[\w.+'-]+@[\w.-]+"


def faults_of_alerts(alerts: Alerts) -> Iterator[str]:
    """What is wrong with the table. Alertmanager would refuse to start, and nobody would hear of it."""
    if alerts.webhook is not None:
        url = _split(alerts.webhook)
        if not url or url.scheme not in ("http", "https"):
            yield "alerts.webhook: write a URL that begins with http:// or https://"
        elif url.username:
            yield f"alerts.webhook: a URL cannot hold a user name; give a secret in {WEBHOOK_TOKEN}"
    if alerts.heartbeat is not None and not ((url := _split(alerts.heartbeat)) and url.scheme in ("http", "https")):
        yield "alerts.heartbeat: write a URL that begins with http:// or https://"
    if alerts.email is not None and not re.fullmatch(rf"{_ADDRESS}(\s*,\s*{_ADDRESS})*", alerts.email):
        yield "alerts.email: write an address, or several with commas between them"
    if alerts.smtp is not None and not (re.fullmatch(r"[^/@]+:\d+", alerts.smtp) and _split(f"//{alerts.smtp}")):
        yield "alerts.smtp: write the mail server as host:port, such as smtp.example.org:587"
    if (alerts.email is None) != (alerts.smtp is None):
        yield "alerts: email and smtp go together"


def _split(text: str) -> SplitResult | None:
    try:
        url = urlsplit(text)
        return url if url.hostname and url.port != 0 and not re.search(r"\s", text) else None
    except ValueError:
        return None
