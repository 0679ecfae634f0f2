"""Writes flows down, and the addon that does so for responses and errors."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from mitmproxy import connection, http

from proxy import elapsed
from proxy.guard import Guard, Refusal
from proxy.ledger import Departure, Ledger
from proxy.metrics import Metrics
from proxy.records import Filing, Recorder, url_of
from proxy.store import Store
from proxy.valve import Valve

MEDIA_TYPES = ("video/", "audio/")


@dataclass(frozen=True, slots=True)
class Underway:
    """A request that was let go. `cold` is its connection, if that was not open at the time."""

    filing: Filing
    cold: connection.Server | None


class Capture:
    def __init__(
        self, store: Store, ledger: Ledger, guard: Guard, recorder: Recorder, valve: Valve, metrics: Metrics
    ) -> None:
        self._store, self._ledger, self._guard = store, ledger, guard
        self._recorder, self._valve, self._metrics = recorder, valve, metrics

    @contextmanager
    def or_kill(self, flow: http.HTTPFlow) -> Iterator[None]:
        """Left to itself, mitmproxy logs an addon's exception and lets the traffic through."""
        try:
            yield
        except Exception:
            _kill(flow)
            self._metrics.capture_failures.inc()
            logging.getLogger(__name__).exception("a flow could not be recorded, and was killed")

    def filing(self, flow: http.HTTPFlow) -> Filing:
        private = self._guard.private.match(flow.request.method, url_of(flow.request))
        return Filing(self._ledger.arming.step, private, self._store.recall("hand_over", False))

    def refused(self, flow: http.HTTPFlow, filing: Filing, reason: Refusal) -> None:
        with self._store.writing(durably=False):
            self._store.spool(filing.step, self._recorder.request(flow, filing, time.time(), reason.value))
            self._ledger.refuse(filing.step, reason)
            if reason in (Refusal.HOST, Refusal.PORT):
                self._ledger.refuse_host(filing.step, self._recorder.host(flow))
        self._metrics.refused.labels(reason.value).inc()

    def departing(self, flow: http.HTTPFlow, filing: Filing, departure: Departure | None = None) -> None:
        record = self._recorder.request(
            flow, filing, departure.sent_at + elapsed.wall_offset() if departure else time.time()
        )
        with self._store.writing(durably=departure is not None):
            self._store.spool(filing.step, record, departs=True)
            if departure:
                self._ledger.depart(departure)
        flow.metadata["underway"] = Underway(filing, None if flow.server_conn.connected else flow.server_conn)
        self._metrics.requests.inc()

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        if not (underway := flow.metadata.get("underway")):
            return
        assert flow.response
        filing, response = underway.filing, flow.response
        with self.or_kill(flow):
            self._metrics.responses.labels(f"{min(response.status_code // 100, 6)}xx").inc()
            if filing.role:
                with self._store.writing(durably=False):
                    # On a new connection, the request had to wait for the handshake.
                    if underway.cold:
                        server = flow.server_conn
                        opened = (server.timestamp_tls_setup or server.timestamp_tcp_setup or 0) - elapsed.wall_offset()
                        self._ledger.left(flow.id, min(opened, elapsed.now()))
                    self._ledger.answered(flow.id, response.status_code, elapsed.now())
            if self._is_media(flow) and not filing.role:
                self._record_response(flow, filing, "media")
                response.stream = self._count_streamed

    def response(self, flow: http.HTTPFlow) -> None:
        assert flow.response
        if (underway := flow.metadata.get("underway")) and flow.response.stream != self._count_streamed:
            with self.or_kill(flow):
                self._record_response(flow, underway.filing, "too_large" if flow.response.stream else None)
                self._metrics.received_bytes.labels("stored").inc(len(flow.response.raw_content or b""))

    def error(self, flow: http.HTTPFlow) -> None:
        if not (underway := flow.metadata.pop("underway", None)):
            return
        cause = flow.error.msg if flow.error else "unknown"
        # The browser is to see a failed connection, not an error page of mitmproxy's that looks like the site's.
        _kill(flow)
        self._metrics.errors.inc()
        no_connection = flow.server_conn is underway.cold
        behind_valve = underway.filing.role == "key" and self._valve.waiting == {} and not flow.response
        with self.or_kill(flow), self._store.writing(durably=underway.filing.role is not None):
            if no_connection or behind_valve:
                self._ledger.never_left(flow.id)
                cause = f"never left: {cause}"
            self._ledger.failed(flow.id, elapsed.now())
            self._store.spool(underway.filing.step, self._recorder.failure(flow, underway.filing, time.time(), cause))

    def http_connect_error(self, flow: http.HTTPFlow) -> None:
        if flow.response and flow.response.status_code == 502:
            filing = self.filing(flow)
            self._metrics.errors.inc()
            with self.or_kill(flow), self._store.writing(durably=False):
                cause = f"never left: {flow.server_conn.error}"
                self._store.spool(filing.step, self._recorder.failure(flow, filing, time.time(), cause))

    def _is_media(self, flow: http.HTTPFlow) -> bool:
        assert flow.response
        by_type = flow.response.headers.get("content-type", "").lower().startswith(MEDIA_TYPES)
        return by_type or self._guard.media.match(flow.request.method, flow.request.url)

    def _record_response(self, flow: http.HTTPFlow, filing: Filing, omitted: str | None) -> None:
        record = self._recorder.response(flow, filing, omitted)
        with self._store.writing(durably=filing.role is not None):
            self._store.spool(filing.step, record)

    def _count_streamed(self, chunk: bytes) -> bytes:
        self._metrics.received_bytes.labels("streamed").inc(len(chunk))
        return chunk


def _kill(flow: http.HTTPFlow) -> None:
    if flow.killable:
        flow.kill()  # type: ignore[no-untyped-call]
