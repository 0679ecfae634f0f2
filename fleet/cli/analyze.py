"""fleet analyze"""

import json
from pathlib import Path
from typing import Annotated

import typer

from fleet.cli._runs import fetched


def command(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Run folders, finished or not.", callback=fetched)
    ],
    out: Annotated[
        Path | None, typer.Option(help="The report's folder: RUN/report, or RUN/report-pooled for several runs.")
    ] = None,
    resamples: Annotated[int, typer.Option(help="Resamples of the bootstrap; the most draws of a test.")] = 1_000_000,
    seed: Annotated[int | None, typer.Option(help="Seeds the resampling; the experiment's seed unless set.")] = None,
    final: Annotated[bool, typer.Option("--final", help="The run will not go on, so make the tests now.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
) -> None:
    """Write the report of a run, or one report of several."""
    from analysis.report import words
    from analysis.report.document import SIMULATED
    from fleet.export.report import write_report

    index = write_report(runs, out, resamples, seed, final)
    summary = json.loads(index.with_name("summary.json").read_bytes())
    if as_json:
        print(json.dumps({"report": str(index), **summary}))
        return
    lines = [SIMULATED] if summary["simulated"] else []
    lines += [*summary["warnings"], *(f"- {finding['text']}" for finding in summary["findings"])]
    print(*map(words.text, lines), f"Report: {index}", sep="\n")
