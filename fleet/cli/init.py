import json
from pathlib import Path
from typing import Annotated

import typer

from fleet.errors import UserError

SCHEMA = "experiment.schema.json"


def command(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder for the study's files.")],
    template: Annotated[str, typer.Option(help="phases (any design), search, trees or site.")] = "search",
) -> None:
    """Start a study: a commented experiment, the lists that it names, and a JSON Schema for editors."""
    from fleet.experiment.schema import file_schema
    from fleet.files.assets import asset

    templates = {path.name: path for path in (asset("schedules") / "templates").iterdir()}
    if template not in templates:
        raise UserError(f"no template is called {template!r}; there are {', '.join(sorted(templates))}")
    files = {path.name: path.read_bytes() for path in templates[template].iterdir()}
    files[SCHEMA] = json.dumps(file_schema(), indent=1).encode()
    if taken := sorted(name for name in files if (folder / name).exists()):
        raise UserError(f"{folder}: already holds {', '.join(taken)}; nothing was written")
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    print(f"Wrote {', '.join(sorted(files))} in {folder}. Edit them, then: fleet plan {folder / 'study.toml'}")
