"""The `fleet` command. Each public module of this package is one subcommand: its `command` function."""

import importlib
import pkgutil
import sys

import typer

from fleet.errors import UserError


def build_app(only: str | None = None) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Sock-puppet audits of search and recommendations.")(lambda: None)
    modules = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    names = {module.removesuffix("_"): module for module in modules}  # `import` is a keyword.
    # Loading only the command that was asked for keeps start-up short.
    for name in [only] if only in names else names:
        command = importlib.import_module(f"{__name__}.{names[name]}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    try:
        build_app(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="fleet")
    except (UserError, OSError) as error:
        print(f"fleet: {error}", file=sys.stderr)
        sys.exit(2)
