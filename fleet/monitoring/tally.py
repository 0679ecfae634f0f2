"""Running totals of a journal. Each step is read once, so keeping up costs the same on day 14 as on day 1."""

import json
import shutil
import sqlite3
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, median_high

from fleet.page import Outcome
from fleet.store.run import JOURNAL, Run

# More than half of a window must be short. One rare query, in five sort orders, is not enough.
WINDOWS = {"search": 11, "home": 3, "node": 3}
USUAL_FROM = 100
FEW_ITEMS = 0.75
DAY_S = 86_400

_RESULTS = """
    SELECT step, puppet, action, observation, outcome, reason, ranked, capture, ended_at
    FROM results JOIN tasks USING (step, puppet) WHERE step = ?
"""


@dataclass(frozen=True, slots=True)
class Disk:
    """`reserve` is the free space at which the run holds. The forecasts are None until something is stored."""

    free: int
    reserve: float
    stored: int
    needed: float | None
    left_s: float | None


class Tally:
    """`pages` counts observations by (arm, kind, outcome); `tasks` counts all tasks by (puppet, outcome)."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.arms = {puppet.name: puppet.arm for puppet in run.manifest.puppets}
        self._start()

    def _count_plan(self) -> None:
        journal = self.run.journal
        self.steps: int = journal.value("SELECT count(*) FROM steps")
        self.planned: Counter[tuple[str, str]] = Counter()
        self.tasks_planned = 0
        for puppet, kind, count in journal.rows("SELECT puppet, observation, count(*) FROM tasks GROUP BY 1, 2"):
            self.tasks_planned += count
            self.planned.update({(self.arms[puppet], kind): count} if kind else {})

    def _start(self) -> None:
        journal = self.run.journal
        self._count_plan()
        self.repeated = self.steps_ended = self.captured_bytes = self._last_capture = 0
        self.pages: Counter[tuple[str, str, Outcome]] = Counter()
        self.tasks: Counter[tuple[str, Outcome]] = Counter()
        self.outcome_at: dict[Outcome, float] = {}
        self.last: dict[str, sqlite3.Row] = {}
        self.last_captured: dict[str, str] = {}
        self.items: dict[tuple[str, str], int] = {}
        self.spreads_s: list[float] = []
        self.gap_s: float | None = None
        self.shortest_gap_s: float | None = None
        self.events: Counter[tuple[str, str | None]] = Counter()
        self.event_at: dict[str, float] = {}
        self._last_event: int = 0
        self._reparses: int = journal.value("SELECT count(*) FROM events WHERE kind = 'reparsed'")
        self._ratios: dict[tuple[str, str], deque[float]] = {}
        self._usual: dict[tuple[str, ...], list[int]] = defaultdict(list)
        self._last_query: dict[str, tuple[str, float]] = {}

    def update(self) -> None:
        """In short reads and no snapshot, since the supervisor cannot write while anyone reads."""
        journal = self.run.journal
        for number, at, kind, puppet in journal.rows(
            "SELECT rowid, time, kind, puppet FROM events WHERE rowid > ?", self._last_event
        ):
            self.events[kind, puppet] += 1
            self.event_at[kind], self._last_event = at, number
        if self.events["reparsed", None] > self._reparses:
            self._start()
            self.update()
            return
        if journal.value("SELECT count(*) FROM steps") != self.steps:
            self._count_plan()  # Setting up is being done again.
        while (step := self.next_step()) and (results := journal.rows(_RESULTS, step["id"])):
            requests = journal.rows("SELECT puppet, role, sent_at, gap_s FROM requests WHERE step = ?", step["id"])
            self._count(results)
            self._compare_items(json.loads(step["facts"]), results)
            self._time(step, requests)
            self.steps_ended += 1
        for number, size in journal.rows("SELECT rowid, bytes FROM captures WHERE rowid > ?", self._last_capture):
            self.captured_bytes, self._last_capture = self.captured_bytes + size, number

    def next_step(self) -> sqlite3.Row | None:
        return next(iter(self.run.journal.rows("SELECT * FROM steps WHERE seq = ?", self.steps_ended)), None)

    def item_ratios(self) -> dict[tuple[str, str], float]:
        """For each puppet and kind, how its latest pages compare with the usual number of items."""
        return {key: median(ratios) for key, ratios in self._ratios.items()}

    def disk(self) -> Disk:
        run, ended = self.run, self.tasks.total()
        free, reserve = shutil.disk_usage(run.folder).free, run.experiment.limits.min_free_disk_gb * 1e9
        journal_bytes = (run.folder / JOURNAL).stat().st_size
        stored = self.captured_bytes + journal_bytes
        if not ended:
            return Disk(free, reserve, stored, None, None)
        # At first the journal is nearly all plan, which does not grow.
        per_task = self.captured_bytes / ended + journal_bytes / max(ended, self.tasks_planned / 10)
        per_day = per_task * self.tasks_planned / run.manifest.days
        needed = per_task * (self.tasks_planned - ended)
        return Disk(free, reserve, stored, needed, max(0, free - reserve) / per_day * DAY_S)

    def _count(self, results: Sequence[sqlite3.Row]) -> None:
        for row in results:
            puppet, outcome = row["puppet"], Outcome(row["outcome"])
            self.tasks[puppet, outcome] += 1
            self.outcome_at[outcome], self.last[puppet] = row["ended_at"], row
            if row["capture"]:
                self.last_captured[puppet] = row["step"]
            if row["observation"]:
                self.pages[self.arms[puppet], row["observation"], outcome] += 1

    def _compare_items(self, facts: dict[str, str], results: Sequence[sqlite3.Row]) -> None:
        """Usual is the median of the first pages like this one; before there is any, as many as are scored."""
        search, tree = self.run.experiment.search, self.run.experiment.tree
        scored = search.top if search else tree.width if tree else 0
        seen = []
        for row in results:
            if not (kind := row["observation"]) or not Outcome(row["outcome"]).usable:
                continue
            puppet, ranked = row["puppet"], row["ranked"]
            # Home pages differ by arm in their length. Elsewhere, items past the last scored one do not count.
            if kind == "home":
                like, count, expected = (kind, puppet, ""), ranked, ranked
            else:
                like, count, expected = (
                    (kind, facts.get("query", ""), facts.get("sort", "")),
                    min(ranked, scored),
                    scored,
                )
            usual = median_high(self._usual[like] or [expected])
            window = self._ratios.setdefault((puppet, kind), deque([1.0] * WINDOWS[kind], WINDOWS[kind]))
            window.append(count / usual if usual else 1)
            self.items[puppet, kind] = ranked
            seen.append((like, count))
        for like, count in seen:
            if len(self._usual[like]) < USUAL_FROM:
                self._usual[like].append(count)

    def _time(self, step: sqlite3.Row, requests: Sequence[sqlite3.Row]) -> None:
        keys = [sent_at for _, role, sent_at, _ in requests if role == "key"]
        self.repeated += len(keys) - len({puppet for puppet, role, _, _ in requests if role == "key"})
        if len(keys) > 1:
            self.spreads_s.append(max(keys) - min(keys))
        gaps = []
        for puppet, _, sent_at, elapsed_s in requests if step["query"] else ():
            slot, before = self._last_query.get(puppet, (step["slot"], 0))
            gaps += [sent_at - before if elapsed_s is None else elapsed_s] if slot != step["slot"] else []
            self._last_query[puppet] = step["slot"], sent_at
        if gaps:
            self.gap_s = min(gaps)
            self.shortest_gap_s = min(gaps if self.shortest_gap_s is None else [*gaps, self.shortest_gap_s])
