import re
from pathlib import Path

import click
import pytest

from ax_tui.cli.reference import reference
from ax_tui.cli.root import root

PROJECT = Path(__file__).parent.parent
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/**/*.md"))]


def test_the_reference_is_up_to_date():
    stored = (PROJECT / "docs/reference.md").read_text()
    assert stored == reference(), "run: python -m ax_tui.cli.reference > docs/reference.md"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_and_flags_that_a_page_shows_exist(page):
    text = page.read_text()
    scripts = "\n".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    for line in re.findall(r"`ax ([^`]+)`", text) + re.findall(
        r"^ax (.*?)(?:[#|>].*)?$", scripts, re.MULTILINE
    ):
        command, ctx, words = root, click.Context(root), [word for word in line.split() if word != "--demo"]
        while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
            command = command.get_command(ctx, words.pop(0))
            assert command, line
        if default := getattr(command, "default", None):
            command = command.get_command(ctx, default)
        known = {"--help", *(flag for param in command.params for flag in param.opts + param.secondary_opts)}
        assert set(re.findall(r"(?<!\S)--[a-z][a-z-]*", " ".join(words))) <= known, line
