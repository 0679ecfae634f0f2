"""The journal's notes on where each puppet runs: its address, its nodes, its clock, and where it may not go."""

from collections.abc import Iterable, Mapping

from fleet.store.captures import Record
from fleet.store.journal import Event, Journal
from fleet.wire.link import Ledger
from fleet.wire.pair import Pair

MOST_REFUSED_HOSTS = 200


def note(journal: Journal, pairs: Mapping[str, Pair], records: Iterable[Record], step: str, now: float) -> None:
    """Belongs in the transaction that ends the step."""
    journal.notes.sources |= {name: pair.source for name, pair in pairs.items()}

    nodes = journal.notes.nodes
    for name, pair in pairs.items():
        if pair.node and (used := nodes.setdefault(name, []))[-1:] != [pair.node]:
            journal.add_events(now, [Event("moved", f"{used[-1]} -> {pair.node}", name, step)] if used else [])
            used.append(pair.node)
    if nodes:
        journal.notes.nodes = nodes

    clocks = journal.notes.clocks
    for record in records:
        if record.clock and record.sent:
            worst = clocks.setdefault(record.task.puppet, {"offset_s": 0.0, "uncertainty_s": 0.0})
            worst["offset_s"] = max(worst["offset_s"], record.clock.offset_s, key=abs)
            worst["uncertainty_s"] = max(worst["uncertainty_s"], record.clock.uncertainty_s)
    journal.notes.clocks = clocks


def note_refused_hosts(journal: Journal, ledgers: Mapping[str, Ledger]) -> None:
    refused = journal.notes.refused_hosts
    for name, ledger in ledgers.items():
        for host in ledger.refused_hosts:
            if host in refused or len(refused) < MOST_REFUSED_HOSTS:  # Some pages make up a new name each time.
                refused[host] = sorted({*refused.get(host, ()), name})
    journal.notes.refused_hosts = refused
