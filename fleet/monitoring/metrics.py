"""The supervisor's metrics. All but heartbeat and memory come from the journal, so a restart resets none."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from fleet.monitoring.status import ABSENCES, HOLDS, STATES, hold_of, state_of
from fleet.monitoring.tally import Tally
from fleet.page import Outcome
from fleet.store import queries

# These start at zero, as increase() does not see a series appear.
EVENTS = (
    "straggler", "lost_puppet", "block_dropped", "missed_slot", "late_slot", "retry", "restart", "refused",
    "held", "hold_ended", "put_off", "postponed",
)  # fmt: skip
SPREAD_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 10)

Value = float | None
Values = Value | Mapping[str, Value] | Mapping[tuple[str, str], Value] | Mapping[tuple[str, str, str], Value]


@dataclass(frozen=True, slots=True)
class RunMetrics(Collector):
    tally: Tally
    heartbeat: float
    memory: Mapping[str, int]

    def collect(self) -> Iterator[Metric]:
        self.tally.update()
        for part in (self._run, self._data, self._timing, self._machine):
            yield from part()

    def _run(self) -> Iterator[Metric]:
        tally, run, listed = self.tally, self.tally.run, self.tally.listed()
        manifest, state, absent = run.manifest, state_of(run), run.journal.notes.absent
        about = {(manifest.id, run.experiment.name, str(manifest.simulated).lower()): 1}
        yield _family("run_info", "The run.", about, "run", "experiment", "simulated")
        arms = dict.fromkeys(listed.items(), 1)
        yield _family("puppet_info", "Each puppet's arm.", arms, "puppet", "arm")
        yield _family("state", "1 for what the run is doing.", {each: each == state for each in STATES}, "state")
        hold = (hold_of(run) or {}).get("kind")
        yield _family("held", "1 for what a held run waits for.", {each: each == hold for each in HOLDS}, "kind")
        refused = len(run.journal.notes.refused_hosts)
        yield _family("refused_hosts", "Names that pages asked for, and that are out of scope.", refused)
        yield _family("heartbeat_timestamp_seconds", "When the scheduler last ran.", self.heartbeat)
        yield _family("step_deadline_timestamp_seconds", "When the run should have moved on.", self._deadline(state))
        yield _family("steps_planned", "Steps in the plan.", len(tally.steps))
        yield _family("steps_total", "Steps that have ended.", tally.steps_ended)
        out = {(name, reason): absent.get(name) == reason for name in listed for reason in ABSENCES}
        yield _family("puppet_absent", "1 while a puppet takes no part.", out, "puppet", "reason")
        events = Counter(dict.fromkeys(EVENTS, 0))
        for (kind, _), count in tally.events.items():
            events[kind] += count
        yield _family("events_total", "Events in the journal.", events, "kind")
        yield _family("event_last_timestamp_seconds", "When such an event last happened.", tally.event_at, "kind")
        restarts = {name: tally.events["restart", name] for name in listed}
        yield _family("restarts_total", "Restarts of a puppet or its sidecar.", restarts, "puppet")

    def _data(self) -> Iterator[Metric]:
        tally, listed = self.tally, self.tally.listed()
        yield _family("pages_planned", "Observations in the plan.", tally.planned, "arm", "kind")
        pages = {(*key, outcome.value): tally.pages[*key, outcome] for key in tally.planned for outcome in Outcome}
        yield _family("pages_total", "Observations that have ended.", pages, "arm", "kind", "outcome")
        tasks = {(name, outcome.value): tally.tasks[name, outcome] for name in listed for outcome in Outcome}
        yield _family("tasks_total", "Tasks that have ended, observations or not.", tasks, "puppet", "outcome")
        last = {outcome.value: at for outcome, at in tally.outcome_at.items()}
        yield _family("outcome_last_timestamp_seconds", "When a task last ended so.", last, "outcome")
        ratios = tally.item_ratios()
        items = {key: tally.items[key] for key in ratios}
        yield _family("page_items", "Ranked items on the latest usable page.", items, "puppet", "kind")
        yield _family("page_items_ratio", "Items on the latest pages, over the usual number.", ratios, "puppet", "kind")

    def _timing(self) -> Iterator[Metric]:
        timing, spreads = self.tally.timing, self.tally.timing.spreads_s
        last_s, required_s = timing.gaps[-1] if timing.gaps else (None, self.tally.run.manifest.gap_s)
        buckets = [(str(float(edge)), sum(spread <= edge for spread in spreads)) for edge in SPREAD_BUCKETS_S]
        meaning = "From the first key request of a step to the last."
        yield HistogramMetricFamily("fleet_spread_seconds", meaning, [*buckets, ("+Inf", len(spreads))], sum(spreads))
        yield _family("spread_last_seconds", "The spread of the latest step.", spreads[-1] if spreads else None)
        yield _family("gap_required_seconds", "The gap that the plan asked for before the latest query.", required_s)
        yield _family("gap_last_seconds", "The shortest of the gaps before the latest query.", last_s)
        yield _family("gap_shortest_seconds", "The shortest gap so far.", timing.shortest[0])

    def _machine(self) -> Iterator[Metric]:
        disk = self.tally.disk()
        yield _family("memory_bytes", "The PSS of a puppet and its sidecar.", self.memory, "puppet")
        yield _family("stored_bytes", "The size of captures and journal.", disk.stored)
        yield _family("disk_free_bytes", "Free space under the run folder.", disk.free)
        yield _family("disk_reserve_bytes", "The free space at which the run holds.", disk.reserve)
        yield _family("disk_needed_bytes", "What the rest of the plan will store, at the rate so far.", disk.needed)
        yield _family("disk_left_seconds", "For how much of the study the disk lasts.", disk.left_s)

    def _deadline(self, state: str) -> float | None:
        run = self.tally.run
        rules, doing = run.experiment.policy, run.journal.notes.doing
        if state != "stepping":
            return doing.until if state == "waiting" else None
        start = queries.allowed_from(run.journal, doing.step)
        return start and start + rules.patience_s + rules.step_s


def _family(name: str, meaning: str, values: Values, *labels: str) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"fleet_{name}", meaning, labels=labels)
    for key, value in values.items() if isinstance(values, Mapping) else [((), values)]:
        if value is not None:
            family.add_metric([key] if isinstance(key, str) else key, value)
    return family
