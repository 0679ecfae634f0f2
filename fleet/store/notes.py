"""The supervisor's own state. Each note is one JSON value, read from the journal and written to it as an attribute."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, Generic, Literal, TypeVar, get_args

from pydantic import BaseModel, TypeAdapter

from fleet.store.database import Database, adapter

T = TypeVar("T")
NAMES_KEPT = 20
State = Literal["starting", "waiting", "stepping", "held", "failing", "finishing"]


class Doing(BaseModel):
    """`why` reads "KIND: what and what to do" for a hold. `until` is when a wait ends, or a hold tries again."""

    state: State = "starting"
    step: str | None = None
    why: str | None = None
    until: float | None = None


@dataclass(frozen=True, slots=True)
class Verdict:
    """A run is sound if it has no `problems`."""

    remarks: list[str]
    problems: list[str]


@dataclass(frozen=True, slots=True)
class Outage:
    """`cause` is None while all is well, and `url` is probed beside robots.txt until it is.

    `proven` probes have passed before; `ignored` ones are taken to fail only because they are no browser.
    """

    cause: str | None = None
    since: float = 0.0
    until: float = 0.0
    wait_s: float = 0.0
    url: str | None = None
    failed_probes: int = 0
    failed_steps: int = 0
    failing: list[str] = field(default_factory=list)
    proven: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)


class Note(Generic[T]):
    """Each read gives a copy, so a change counts only once it is assigned. `unset` is in its stored form."""

    def __init__(self, unset: Any = None) -> None:
        self._unset = unset

    def __set_name__(self, _: type, key: str) -> None:
        self._key = key
        self._type: TypeAdapter[T] = adapter(get_args(vars(self)["__orig_class__"])[0])

    def __get__(self, notes: "Notes", _: type) -> T:
        return self._type.validate_python(notes.db.note(self._key, self._unset))

    def __set__(self, notes: "Notes", value: T) -> None:
        notes.db.set_note(self._key, self._type.dump_python(value, mode="json", exclude_unset=True))


@dataclass(slots=True)
class Notes:
    """Those that are dicts are by puppet, unless they say otherwise."""

    db: Database

    doing = Note[Doing]({})
    paused = Note[str | None]()
    absent = Note[dict[str, str]]({})  # why each takes no part
    retired = Note[int](0)  # the last wave that has been stopped for good
    to_remove = Note[list[str]]([])  # the puppets of that wave whose profiles have yet to be deleted
    collected = Note[float | None]()  # when the last step had ended and the fleet was stopped
    verdict = Note[Verdict | None]()
    new_firefox_accepted = Note[bool](False)

    first_day = Note[date | None]()
    skipped_s = Note[float](0.0)  # the idle time that a rehearsal has left out
    waited_for = Note[str | None]()  # the last step whose pause is over
    not_before = Note[float](0.0)  # the end of a gap that restored ledgers do not know of
    held_for = Note[str | None]()  # the kind of the hold that is on
    held_s = Note[float](0.0)
    held_since = Note[float | None]()

    outage = Note[Outage]({})
    put_off = Note[str | None]()  # a step that has attempts, of which nothing has left
    spared = Note[dict[str, dict[str, int]]]({})  # by step and puppet, the attempts that an outage spoilt
    failed_watches = Note[dict[str, int]]({})  # in a row

    marks = Note[dict[str, int]]({})  # the count on its profile and ledger
    cursors = Note[dict[str, int]]({})  # how far its sidecar's spool has been stored
    requests = Note[dict[str, int]]({})
    most_requests = Note[dict[str, int]]({})  # by action
    sources = Note[dict[str, str]]({})  # the address from which a stand-in sees it
    nodes = Note[dict[str, list[str]]]({})
    clocks = Note[dict[str, dict[str, float]]]({})  # its sidecar's worst `offset_s` and `uncertainty_s`
    refused_hosts = Note[dict[str, list[str]]]({})  # by host, the puppets that asked for it
    stand_in = Note[str | None]()  # its address

    def close_wave(self, number: int) -> None:
        """Forget its puppets, so that what is written at each step does not grow. Belongs in a transaction."""
        self.db.set_note(f"wave {number}", {"nodes": self.nodes, "clocks": self.clocks})
        self.absent, self.failed_watches, self.marks, self.cursors, self.requests = {}, {}, {}, {}, {}
        self.sources, self.nodes, self.clocks = {}, {}, {}
        self.refused_hosts = {host: names[:NAMES_KEPT] for host, names in self.refused_hosts.items()}

    def of_all_waves(self, key: Literal["nodes", "clocks"]) -> dict[str, Any]:
        closed = self.db.column("SELECT key FROM notes WHERE key GLOB 'wave *'")
        notes = [*(self.db.note(wave)[key] for wave in closed), getattr(self, key)]
        return {name: value for note in notes for name, value in note.items()}

    def unreadable(self) -> list[str]:
        keys = []
        for key in self.db.column("SELECT key FROM notes"):
            try:
                getattr(self, key, None)
            except ValueError:
                keys.append(key)
        return keys
