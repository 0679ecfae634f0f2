"""The generated pages, by file name."""

from pathlib import Path

from tests.manual import actions, commands, keys

FOLDER = Path(__file__).parents[2] / "docs/reference"
GENERATED = {"commands.md": commands.parts, "keys.md": keys.parts, "actions.md": actions.parts}
NOTICE = "<!-- `make reference` writes this page from the code. Change the help text or docstring there. -->"


def text_of(name):
    return "\n\n".join(part.strip() for part in (NOTICE, *GENERATED[name]()) if part) + "\n"
