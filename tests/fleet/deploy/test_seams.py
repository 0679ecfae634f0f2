"""What the rest of the fleet may know of engines."""

import ast
from pathlib import Path
from typing import get_type_hints

import fleet
from fleet.cli import build_app
from fleet.engines import KINDS


def compared(tree):
    """The nodes that a comparison, a `match` or a table of cases looks at."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare | ast.MatchValue):
            yield from ast.walk(node)
        elif isinstance(node, ast.Dict):
            yield from node.keys


def test_only_deploy_and_engines_compare_an_engines_name():
    top = Path(fleet.__file__).parents[1]
    found = [
        f"{path.relative_to(top)}:{node.lineno}"
        for package in ("fleet", "proxy", "analysis")
        for path in (top / package).rglob("*.py")
        if path.relative_to(top).parts[1] not in ("deploy", "engines") and any(map(path.read_text().count, KINDS))
        for node in compared(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and node.value in KINDS
    ]
    assert not found


def commands(app, above=""):
    yield from ((f"{above}{each.name}", each.callback) for each in app.registered_commands)
    for group in app.registered_groups:
        yield from commands(group.typer_instance, f"{group.name} ")


def test_each_command_that_reads_a_run_folder_fetches_a_clusters_run_first():
    unfetched = {
        command
        for command, function in commands(build_app())
        for name, hint in get_type_hints(function, include_extras=True).items()
        if name in ("run", "runs", "pilot") and "Path" in str(hint.__origin__) and not hint.__metadata__[0].callback
    }
    assert unfetched == {"up", "pilot", "import", "restore"}  # These make or start the run.
