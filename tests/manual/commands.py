"""The reference of commands, from their help texts."""

from enum import Enum

import typer.main

from fleet.cli import build_app
from tests.manual.markdown import link, paragraph, prose, table

OPENING = """
# Commands

This page lists every `fleet` command with its options. The same text is available in a terminal:

```sh
fleet up --help
```

`EXP` stands for an [experiment file](experiments.md) or the name of a shipped one, and `RUN` for a
[run folder](run-folder.md). With `--json`, a command prints one JSON value and nothing else.

| exit code | meaning |
|---|---|
| 0 | All went well. For `fleet up`, the run has ended, it is [sound](glossary.md), and its report is written. |
| 1 | A check failed. |
| 2 | There is a mistake in what you gave. The message names the file, the place and the cause. |
| 130 | You pressed Ctrl-C. A run that you were watching goes on. |

Without `--run`, `fleet up` resumes the newest unfinished run of that experiment and kind under `runs/`, or starts a new
one. In a checkout, `make fleet-up EXP=amazon`, `make fleet-status` and `make fleet-down` install what is needed and run
those commands. They take `RUN=folder`, and the first also takes `FULL=1`, `LIVE=1` and `ENGINE=local`.
"""


def parts():
    commands = dict(_commands("fleet", typer.main.get_command(build_app())))
    yield OPENING
    summaries = [(link(name), prose(command.help).split(". ")[0].rstrip(".")) for name, command in commands.items()]
    yield table(("command", "what it does"), [(name, f"{summary}.") for name, summary in summaries])
    for name, command in commands.items():
        params = [param for param in command.params if not param.hidden]
        needed = [_usage(param) for param in params if param.required or not _is_option(param)]
        yield f"## `{name}`"
        yield f"```sh\n{' '.join([name, *needed])}\n```"
        yield from map(paragraph, command.help.split("\n\n"))
        for panel in dict.fromkeys(param.rich_help_panel for param in params):
            rows = [(f"`{_name(param)}`", _meaning(param)) for param in params if param.rich_help_panel == panel]
            yield panel and f"{panel}:"
            yield table(("argument or option", "meaning"), rows)


def _commands(name, command):
    if not hasattr(command, "commands"):
        yield name, command
    for word, inner in sorted(getattr(command, "commands", {}).items()):
        yield from _commands(f"{name} {word}", inner)


def _is_option(param):
    return param.param_type_name == "option"


def _name(param):
    placeholder = (param.metavar or param.name.upper()).strip("[]")
    if not _is_option(param):
        return placeholder
    return ", ".join(param.opts + param.secondary_opts) + ("" if param.is_flag else f" {placeholder}")


def _usage(param):
    return _name(param) if param.required else f"[{_name(param)}]"


def _meaning(param):
    words, default = [prose(param.help)], param.default
    if isinstance(default, Enum):
        words.append(f"One of {', '.join(f'`{each.value}`' for each in type(default))}.")
        default = default.value
    if default is not None and default is not False:
        words.append(f"The default is `{default}`.")
    return " ".join([*words, *["It can be repeated."] * param.multiple])
