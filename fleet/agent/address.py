"""Asks a service which address the puppet's requests come from. The browser, and so its history, is not involved."""

import ipaddress
import re
import ssl
from contextlib import suppress

import urllib3

from fleet.puppet.browser import ActionFailed


def public_address(url: str, proxy: str, ca: str, timeout_s: float) -> str:
    """The first IP address in the answer, which may be plain text or JSON."""
    with urllib3.ProxyManager(f"http://{proxy}", ssl_context=ssl.create_default_context(cadata=ca)) as sidecar:
        try:
            answer = sidecar.request("GET", url, timeout=timeout_s, retries=False)
        except urllib3.exceptions.HTTPError as error:
            raise ActionFailed("network_error") from error
    for word in re.findall(r"[0-9A-Fa-f:.]{7,}", answer.data.decode(errors="replace")) if answer.status == 200 else ():
        with suppress(ValueError):
            return str(ipaddress.ip_address(word))
    raise ActionFailed("no_address")
