"""Where the site's names lead: the only difference between a rehearsal and a live run that the wire knows."""

import ssl

from pydantic import BaseModel

from proxy.trust import trusted_authorities


class Target(BaseModel):
    """`pins` gives a host's address. With a `stand_in` ("address:port"), every allowed name leads there,
    and only `upstream_ca` (PEM) is trusted. Without one, it is trusted beside the public authorities."""

    pins: dict[str, str] = {}
    stand_in: str | None = None
    upstream_ca: str | None = None

    def ssl_context(self) -> ssl.SSLContext:
        """Trusts what the sidecars trust."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=trusted_authorities(self.upstream_ca, rehearsal=bool(self.stand_in)))
        return context
