"""The one command of a replication package: `python -m analysis.report.replicate`, in the package's folder."""

import json
import math
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from analysis.findings import findings
from analysis.report.build import build_report
from analysis.report.document import Report
from analysis.report.package import read_study
from analysis.report.render import files, summary_json
from analysis.report.run import Analysed

INDEX = "package.json"
LIBRARIES = ("jinja2", "matplotlib", "numpy", "pandas", "pyarrow", "pydantic", "scipy")
"""All that it needs, but for spaCy where texts are compared."""


def remade(folder: Path) -> Report:
    index, runs = json.loads((folder / INDEX).read_bytes()), []
    for run in index["runs"]:
        study = read_study(folder / run["folder"])
        found = findings(study, index["resamples"], run["seed"], folder / run["model"])
        runs.append(Analysed(study, found, run["name"], run["seed"]))
    return build_report(runs, index["resamples"], runs[0].seed, {name: version(name) for name in LIBRARIES})


def differences(first: Any, second: Any, place: str = "summary") -> Iterator[str]:
    """Where two JSON values differ by more than processors do in rounding."""
    if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
        for key in first:
            yield from differences(first[key], second[key], f"{place}.{key}")
    elif isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        for number, pair in enumerate(zip(first, second, strict=True)):
            yield from differences(*pair, f"{place}[{number}]")
    elif isinstance(first, float) and isinstance(second, float):
        yield from [] if math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-12) else [f"{place}: {first}, {second}"]
    elif first != second:
        yield f"{place}: {first!r:.100}, {second!r:.100}"


def main(folder: Path) -> int:
    if not (folder / INDEX).is_file():
        print(f"There is no {INDEX} here. Run this in the folder of a replication package.", file=sys.stderr)
        return 2
    report, out = remade(folder), folder / "remade"
    summary = summary_json(report)
    for name, content in [*files(report), ("summary.json", summary)]:
        if isinstance(content, bytes):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (out / name).write_bytes(content)
    found = list(differences(json.loads((folder / "summary.json").read_bytes()), json.loads(summary)))
    print(*found[:20], f"remade/summary.json {'DIFFERS from' if found else 'agrees with'} summary.json.", sep="\n")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main(Path()))
