"""The table of means and shares."""

from dataclasses import asdict

import pandas as pd

from analysis.inference.declared import observation_of
from analysis.report import words
from analysis.report.document import Behind, Column, Part, Row, Section, Table
from analysis.report.headline import measure_name
from analysis.report.run import Analysed

_ENDS = ("low", "high")


def sections(run: Analysed) -> list[Section]:
    if not run.found.estimates:
        return []
    rows = []
    for one in run.found.estimates:
        factor, level = next(iter(one.group.items())) if one.group else (None, None)
        meaning = None if one.label is None else run.study.codebook[one.label][0]
        rows.append(asdict(one) | {"factor": factor, "level": level, "meaning": meaning})
    frame = pd.DataFrame(rows, columns=["measure", "label", "meaning", "factor", "level", "value", "low", "high"])
    frame = frame[frame["label"].isna() | frame.groupby(["measure", "label"])["high"].transform("max").ne(0)]
    of_class = frame["label"].notna()

    def behind(row: Row) -> Behind:
        observation = observation_of(row["measure"])
        if words.unknown(row["factor"]):
            return run.behind(observation)
        return run.behind_levels(observation, row["factor"], row["level"])

    group = Column("Puppets", ("factor", "level"), _group)
    means = (
        Column("Measure", "measure", measure_name),
        group,
        Column("Mean", "value", words.number),
        Column("95% interval", _ENDS, words.interval),
    )
    shares = (
        Column("Pages", "measure"),
        Column("Class", "label"),
        Column("Meaning", "meaning"),
        group,
        Column("Share", "value", words.share),
        Column("95% interval", _ENDS, _between),
    )
    said = (
        f"An interval allows for how much one {run.study.unit} differs from another, and for items that no person "
        "labelled. It holds for these queries or seeds and these days, not for others."
    )
    if frame["value"].isna().any():
        said += " Where labels are no sample of the items, there are bounds and no estimate."
    parts: list[Part] = [said, Table("estimates", "Means over pages.", frame[~of_class], means, behind)]
    if of_class.any():
        caption = "Each class's share of the items shown, whatever their rank. A class that never occurs is left out."
        parts.append(Table("shares", caption, frame[of_class], shares, behind, folded=bool(of_class.sum() > 20)))
    return [Section("estimates", "Estimates", parts)]


@words.textual
def _group(factor: str | None, level: str | None) -> str:
    return "all" if words.unknown(factor) else f"{words.spaced(factor)}: {words.text(level)}"


def _between(low: float | None, high: float | None) -> str:
    return words.UNKNOWN if words.unknown(low) else f"[{words.share(low)}, {words.share(high)}]"
