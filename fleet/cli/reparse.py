from pathlib import Path
from typing import Annotated

import typer

from fleet.cli._runs import changeable


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder, finished or not.", callback=changeable)],
) -> None:
    """Rebuild a run's tables from its raw captures, with today's parsers. It also mends a damaged journal."""
    from fleet.integrity.reparse import reparse

    done = reparse(run)
    if done.mended:
        kept = f" The damaged file is kept as {done.damaged_copy}." if done.damaged_copy else ""
        print(f"The journal had {len(done.mended):,} faults, and was rebuilt.{kept}")
    print(
        f"Read {done.read:,} results again; {done.changed:,} have another outcome. `fleet analyze` renews the report."
    )
