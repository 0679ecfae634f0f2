"""The manual names only commands, options and pages that exist. The tutorial is run by a test of its own."""

import re
from pathlib import Path

import pytest
import typer.main

from fleet.cli import build_app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FLEET = typer.main.get_command(build_app())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_options_exist(page):
    for line in re.findall(r"(?:`|^ {4}|^(?=fleet \w+ \S*[./]))fleet ([a-z][^`#\n]*)", page.read_text(), re.MULTILINE):
        name, *words = line.split()
        command = FLEET.commands[name]
        parts = getattr(command, "commands", {})
        commands = [parts[words[0]]] if words and words[0] in parts else [command, *parts.values()]
        options = {"--help", *(option for each in commands for param in each.params for option in param.opts)}
        assert set(re.findall(r"(?<![\w-])--[a-z-]+", line)) <= options, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_command_is_in_the_reference():
    listed = set(re.findall(r"`fleet ([a-z]+)", (ROOT / "docs/reference/commands.md").read_text()))
    assert listed == set(FLEET.commands)
