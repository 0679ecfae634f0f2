"""The tables that `fleet plan` prints."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rich.table import Column, Table

from fleet.experiment.model import Experiment
from fleet.plan.steps import Puppet
from fleet.plan.timeline import PAUSE, Doing, Span

PUPPETS_LISTED = 60
COLUMN_WIDTH = 22


def assignment(experiment: Experiment, puppets: Sequence[Puppet]) -> Table:
    if len(puppets) > PUPPETS_LISTED:
        table, in_first = Table("arm", "puppets", "in wave 1"), Counter(p.arm for p in puppets if p.wave == 1)
        for arm, count in sorted(Counter(puppet.arm for puppet in puppets).items()):
            table.add_row(arm, f"{count:,}", str(in_first[arm]))
        return table
    title = f"Assignment (seed {experiment.seed})" if experiment.seeded else "An example: each run draws its own arms"
    table = Table("puppet", "arm", "block", "replicate", "wave", title=title)
    for puppet in puppets:
        table.add_row(puppet.name, puppet.arm, puppet.block, str(puppet.replicate), str(puppet.wave))
    return table


def timelines(spans: Sequence[Span], title: str, width: int) -> Iterator[Table]:
    """Time runs from left to right, over as many tables as the width needs. Arms that do the same share a row."""
    alike = defaultdict(list)
    for arm in spans[0].arms:
        alike[tuple(span.arms[arm] for span in spans)].append(arm)
    across = max(1, round(width / COLUMN_WIDTH) - 1)
    for start in range(0, len(spans), across):
        shown = spans[start : start + across]
        columns = (Column(heading, overflow="fold") for heading in ("arm", *map(_heading, shown)))
        table = Table(*columns, title=None if start else title, show_lines=True)
        for arms in alike.values():
            name = "every arm" if len(alike) == 1 else "\n".join(arms)
            table.add_row(name, *(_cell(span, span.arms[arms[0]]) for span in shown))
        yield table


def length(seconds: float) -> str:
    hours, minutes = divmod(max(round(seconds / 60), 1), 60)
    if hours >= 48:
        return f"{hours / 24:,.1f} days".replace(".0 ", " ")
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


def _days(part: Span | Doing) -> str:
    return f"day {part.first_day}" if part.first_day == part.last_day else f"days {part.first_day}-{part.last_day}"


def _heading(span: Span) -> str:
    if span.phase == PAUSE and not span.steps:
        return f"{PAUSE}\n{length(span.seconds)}"
    when = (_days(span) + (f", {span.at}" if span.at else "")) if span.first_day else "first"
    return f"{span.phase}\n{when}\n{length(span.seconds)}" + " a day" * (span.last_day > span.first_day)


def _cell(span: Span, doings: Sequence[Doing]) -> str:
    lines = (str(each) + (f" ({_days(each)})" if _days(each) != _days(span) else "") for each in doings)
    return "\n".join(lines) or "waits"
