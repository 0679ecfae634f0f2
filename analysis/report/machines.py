"""What the report says of a fleet's machines and their clocks. It says "machine", since trees have nodes too."""

import itertools
import math
from collections.abc import Iterator

import pandas as pd

from analysis.inference.placement import confounds, machine_shares
from analysis.papers.trees import outer_paths
from analysis.report import words
from analysis.report.document import Column, Part, Table
from analysis.report.run import Analysed

_MOST_PAIRS = 3


def warnings(run: Analysed) -> Iterator[str]:
    found = sorted(confounds(run.study, outer_paths), key=lambda one: (one.share < 1, one.factor, -one.share))
    for (wholly, factor), group in itertools.groupby(found, key=lambda one: (one.share == 1, one.factor)):
        same, name = list(group), f"“{run.names.factor(factor)}”"
        pairs = [f"{run.names.quoted(one.first)} against {run.names.quoted(one.second)}" for one in same[:_MOST_PAIRS]]
        where = words.listed(
            [*pairs, words.counted(len(same) - len(pairs), "more pair")] if same[len(pairs) :] else pairs
        )
        if wholly:
            yield (
                f"Machine (cluster node) and {name} coincide for {where}: a difference between these "
                "cannot be told from one between their machines. See Methods."
            )
        else:
            yield (
                f"The levels of {name} are badly balanced over the machines (cluster nodes) for {where}: up to "
                f"{same[0].share:.0%} of a difference between machines would pass for an effect. See Methods."
            )


def placement(run: Analysed) -> Iterator[Part]:
    shares = machine_shares(run.study)
    if shares.empty:
        return
    arms = run.study.puppets.set_index("puppet")["arm"].reindex(shares.index)
    rows = []
    for machine, share in shares.items():
        counts = [f"{run.names.arm(arm)} ({len(same)})" for arm, same in arms[share > 0].groupby(arms)]
        rows.append((machine, ", ".join(sorted(shares.index[share > 0])), ", ".join(counts)))
    said = f"The puppets ran on {words.counted(len(rows), 'machine (cluster node)', 'machines (cluster nodes)')}."
    if moved := sorted(shares.index[shares.max(axis=1) < 1]):
        said += f" Moved during the run, and listed under each of their machines: {words.listed(moved)}."
    if unknown := sorted(set(run.study.puppets["puppet"]) - set(shares.index)):
        said += f" No machine was recorded for {words.listed(unknown)}."
    yield said
    yield Table(
        "machines",
        "The puppets and arms on each machine.",
        pd.DataFrame(rows, columns=["machine", "puppets", "arms"]),
        (Column("Machine", "machine"), Column("Puppets", "puppets"), Column("Arms", "arms")),
        folded=len(rows) > 10,
    )


def clocks(run: Analysed) -> Iterator[str]:
    measured = list((run.study.methods.get("clocks") or {}).values())
    if not measured:
        return
    offset = max(abs(clock["offset_s"]) for clock in measured)
    doubts = sorted(clock["uncertainty_s"] for clock in measured)
    said = (
        f"The sidecars' clocks were up to {_ms(offset)} from the supervisor's, and all times are corrected for that."
        if offset
        else "No sidecar's clock was measurably off the supervisor's."
    )
    if doubts[-1]:
        # The first and the last request of a step can each be mistimed, in opposite directions.
        said += f" Each clock was compared to within {_ms(doubts[-1])}"
        said += (
            f", so a step's true spread may be up to {_ms(sum(doubts[-2:]))} more than stated." if doubts[1:] else "."
        )
    yield said


def _ms(seconds: float) -> str:
    """Rounded up, as these are bounds."""
    return f"{math.ceil(round(seconds * 10_000, 6)) / 10:,.1f} ms"
