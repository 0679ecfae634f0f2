"""fleet lists"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fleet.errors import UserError


class Format(StrEnum):
    CSV = "csv"
    TSV = "tsv"
    XLSX = "xlsx"


def command(
    experiment: Annotated[str, typer.Argument(metavar="EXP", help="A shipped experiment's name, or a file.")],
    out: Annotated[Path, typer.Argument(help="The folder to write to. No file in it is replaced.")],
    form: Annotated[Format, typer.Option("--format", help="The files' format.")] = Format.CSV,
) -> None:
    """Write an experiment's lists, queries, items and accounts as they were read. Passwords and keys are left out."""
    from fleet.curation.listing import lists_of
    from fleet.experiment.load import load_experiment
    from fleet.files.sheets import check_new, write_table

    tables = {out / f"{name}.{form}": table for name, table in lists_of(load_experiment(experiment)).items()}
    if not tables:
        raise UserError(f"{experiment}: has no [lists] and no accounts to write")
    for path in tables:
        check_new(path)
    out.mkdir(parents=True, exist_ok=True)
    for path, (header, *rows) in tables.items():
        write_table(path, [str(name) for name in header], rows)
        print(f"{path}: {len(rows):,} rows")
