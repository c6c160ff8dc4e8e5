"""Every command, and the views behind them.

`ax WORD` is `command` in `ax_tui.cli.commands.WORD` if that module exists, joined by the views whose
name starts with WORD. Nothing is imported until it is asked for.
"""

from models.views.registry import VIEWS, View, find_view, load, views_of


def views_for(word: str) -> list[View]:
    load(word, "ax_tui.views")
    return views_of(word)


def view_named(name: str) -> View:
    views_for(name.partition(" ")[0])
    return find_view(name)


def all_views() -> dict[str, View]:
    from ax_tui.cli.summaries import COMMANDS

    for word in COMMANDS:
        views_for(word)
    return VIEWS
