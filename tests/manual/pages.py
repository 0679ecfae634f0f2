"""The generated pages, by file name."""

from pathlib import Path

from tests.manual import actions, commands, keys

FOLDER = Path(__file__).parents[2] / "docs/reference"
GENERATED = {"commands.md": commands.parts, "keys.md": keys.parts, "actions.md": actions.parts}
NOTICE = "<!-- `make reference` writes this page from the code. Change the help text or docstring there. -->"


def text_of(name):
    text = "\n\n".join(part.strip() for part in GENERATED[name]() if part)
    title, rest = text.split("\n", 1)  # MkDocs finds a title only on the first line.
    return f"{title}\n\n{NOTICE}\n{rest}\n"
