"""What all screens share: scope, settings, help, the palette, errors, dialogs and the screen for any view."""

import asyncio
import pkgutil
import threading
from importlib import import_module
from string import ascii_letters

import pytest
from textual.app import App
from textual.widget import Widget

import screens
import widgets
from ax_tui.app import AxApp
from ax_tui.settings import load_settings
from ingest.context import Progress
from ingest.worker import Status
from models.errors import AxError
from models.views.registry import VIEWS, Column, Link, Result, View
from screens.dialogs import Ask, Confirm
from tests.screens.histories import HOSTILE, three_sessions

DIFF = "--- a/AGENTS.md\n+++ b/AGENTS.md\n@@ -1,2 +1,2 @@\n # Shop\n-Run npm test.\n+Run bun test.\n"


@pytest.fixture
def history(home, refresh):
    three_sessions(home)
    refresh()


@pytest.fixture
def fruit(monkeypatch):
    """The rows of the view `fruit list`."""
    rows = [
        {"name": "pear", "kilos": 3, "note": "Bruised in the van. " * 4},
        {"name": "apple", "kilos": None, "note": None},
        {"name": "fig", "kilos": 1200, "note": None},
    ]
    columns = [Column("name"), Column("kilos", "int"), Column("note", shown=False)]
    view = View("fruit list", "What is in stock.", columns, lambda: Result(list(rows)), "Sold out.")
    monkeypatch.setitem(VIEWS, view.name, view)
    return rows


def configure(settings, text):
    settings.config_file.parent.mkdir(parents=True, exist_ok=True)
    settings.config_file.write_text(text)


async def follow(user, view):
    user.app.open_link(Link(view))
    await user.settle()


async def test_the_scope_narrows_every_screen(open_app, history):
    async with open_app() as user:
        await user.press("[", "[", "[")
        assert "30d" in user.lines[0] and "2 of 3" in user.sees
        await user.press("p", "b", "l", "enter")
        assert "blog" in user.lines[0] and "1 of 3" in user.sees
        await follow(user, "sessions list")
        assert "Speed up" in user.sees and "Fix login" not in user.sees
        await user.press("h", "down", "enter", "escape")
        assert "Showing only the last 30d, project blog, claude." in user.sees
        await user.press("p", "up", "enter", "]")
        assert "90d" in user.lines[0] and "2 of 3" in user.sees


async def test_a_period_can_be_typed(open_app, history):
    async with open_app() as user:
        await user.press("t", "down", "enter", "x", "enter")
        assert "'x' is not a period" in user.toasts[-1]
        await user.press("t", "down", "enter", "4", "h", "enter")
        assert "1 of 3" in user.sees
        await user.press("]")
        assert user.app.choice.period == "24h"


async def test_a_view_leads_to_a_transcript_and_escape_leads_back(open_app, history):
    async with open_app() as user:
        await follow(user, "sessions list")
        await user.press("j", "enter")
        assert "cargo bench" in user.sees
        await user.press("escape")
        assert user.screen.table.row["project"] == "blog"
        await user.press("enter", "1", "escape")
        assert user.screen.NAME == "sessions"


async def test_any_view_can_be_sorted_filtered_and_reloaded_in_place(open_app, fruit):
    async with open_app() as user:
        await follow(user, "fruit list")
        table = user.screen.table
        assert "Bruised in the van" in user.sees
        await user.matches_snapshots(themes=["dark"])
        await user.press("s", "s")
        assert [table.rows[key]["name"] for key in table.keys] == ["fig", "pear", "apple"]
        await user.press("/", "P", "enter", "j")
        fruit.append({"name": "plum", "kilos": 9, "note": HOSTILE})
        await user.notice_new_data()
        assert table.row["name"] == "apple" and "3 of 4" in user.sees
        await user.press("g")
        assert "[/x] [b unclosed" in user.sees
        await user.press("/", "q")
        assert "Nothing matches “Pq”" in user.sees
        fruit.clear()
        await user.press("escape", "r")
        assert "Sold out." in user.sees


async def test_a_failed_query_is_shown_and_can_be_tried_again(open_app, history, monkeypatch):
    async with open_app() as user:
        with monkeypatch.context() as patch:
            patch.setattr("models.views.browse.listing", lambda *_: {}["[/x]"])
            await user.notice_new_data()
        assert "✗ Something went wrong in ax: KeyError: '[/x]'" in user.sees
        await user.press("r")
        assert "Fix login" in user.sees


async def test_keys_work_while_a_query_runs_and_only_the_latest_is_shown(open_app, history):
    async with open_app() as user:
        screen, gate, shown = user.screen, threading.Event(), []
        screen.fetch(None, lambda: gate.wait(30) and "first", shown.append, lane="test")
        screen.fetch(None, lambda: "second", shown.append, lane="test")
        screen.fetch(None, lambda: "third", shown.append, lane="test")
        await user.pilot.press("j")
        await user.until(lambda: screen.table.cursor == 1)
        assert shown == []
        gate.set()
        await user.settle()
        assert shown == ["third"]


async def test_a_stream_of_changes_causes_few_reloads(open_app, history, monkeypatch):
    async with open_app() as user:
        monkeypatch.setattr("screens.base.RELOAD_SECONDS", 600)
        reloads = []
        monkeypatch.setattr(user.screen, "reload", lambda: reloads.append(1))
        for _ in range(20):
            user.app.data_changed()
            await asyncio.sleep(0)
        assert len(reloads) == 1 and user.screen.stale


async def test_a_failed_write_becomes_a_toast(open_app):
    def write():
        raise AxError("[/x] is read-only.")

    async with open_app() as user:
        user.screen.perform(write, lambda _: pytest.fail("it did not succeed"))
        await user.settle()
        assert user.toasts == ["[/x] is read-only."]


async def test_the_top_line_shows_the_state_of_ingest(open_app, history):
    async with open_app((80, 24)) as user:
        user.app.show_ingest(Status("indexing", Progress("transcripts", 30, 100)))
        await user.settle()
        assert "indexing ━━━───────  30%" in user.lines[0] and "1 Sessions" in user.lines[0]
        user.app.show_ingest(Status("error", message="The disk is full."))
        await user.press("r")
        assert "✗ ingest failed" in user.lines[0] and user.toasts == ["The disk is full."]


async def test_a_narrow_screen_swaps_its_panes_and_z_maximises(open_app, history):
    async with open_app((80, 24)) as user:
        assert "Started" not in user.sees
        await user.press("tab")
        assert "Started" in user.sees and "coupon" not in user.sees
        await user.press("escape")
        await user.resize(120, 40)
        assert "Started" in user.sees and "coupon" in user.sees
        await user.press("z")
        assert "Started" not in user.sees and "Prompts" in user.sees and "? Help" in user.sees
        await user.press("escape")
        assert "Started" in user.sees


async def test_help_and_the_palette_offer_the_live_keys(open_app, history):
    async with open_app() as user:
        await user.press("?")
        assert "Copy the command that resumes" in user.sees and "made-up history" not in user.sees
        await user.press("?")
        titles = [command.title for command in user.app.get_system_commands(user.screen)]
        assert {"sessions: sort", "sessions: shorter period", "ax: quit", "ax: theme"} <= set(titles)
        assert "sessions: demo" not in titles
        await user.press("ctrl+p")
        assert "Search for commands" in user.sees
        await user.press("escape", ":")
        await user.type("shorter")
        await user.until(lambda: "shorter period ([)" in user.sees)
        await user.press("enter")
        await user.until(lambda: user.app.choice.period == "365d")


async def test_keys_and_the_start_come_from_the_config(open_app, settings, history):
    configure(settings, '[app]\ntheme = "Nord"\nperiod = "7D"\n[keys]\nreverse = "v"\nresume = "ctrl+r"\n')
    async with open_app() as user:
        assert user.app.theme == "nord" and "2 of 3" in user.sees and "^r Resume" in user.sees
        await user.press("S")
        assert "When▼" in user.sees
        await user.press("v")
        assert "When▲" in user.sees


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('[app]\ntheme = "plaid"', "app.theme.*nord"),
        ('[app]\nperiod = "soon"', "app.period"),
        ('[app]\nscreen = "home"', "app.screen.*sessions"),
        ('[keys]\nsrot = "o"', "keys.srot.*sort"),
        ('[keys]\nsort = ""', "keys.sort"),
        ("[keys]\nsort = 1", "keys.sort"),
    ],
)
def test_a_bad_setting_is_named(settings, text, named):
    configure(settings, text)
    with pytest.raises(AxError, match=f"config.toml: {named}"):
        AxApp(load_settings())


async def test_every_theme_draws_and_the_last_is_remembered(open_app, settings, history):
    async with open_app((80, 24)) as user:
        for theme in ("ansi-dark", "textual-light", "solarized-light", "gruvbox"):
            user.app.theme = theme
            await user.settle()
            assert "Fix login" in user.sees
        await user.app.workers.wait_for_complete()
    assert AxApp(load_settings()).theme == "gruvbox" != App().theme


async def test_a_confirmation_starts_on_cancel(open_app, history):
    async with open_app((80, 24)) as user:
        done = []

        async def ask():
            dialog = Confirm("Change AGENTS.md?", "[/x]", diff=DIFF, command="ax improve accept 1f --apply")
            user.screen.confirm(dialog, lambda: done.append(True))
            await user.settle()

        await ask()
        await user.matches_snapshots(sizes=[(80, 24)])
        await user.press("q", "enter")
        await ask()
        await user.press("escape")
        assert not done
        await ask()
        await user.press("tab", "enter")
        assert done == [True]


async def test_a_line_of_text_is_asked_for(open_app):
    async with open_app() as user:
        answers = []
        for keys in (["q", "1", "enter"], ["escape"]):
            user.app.push_screen(Ask("Reason", value="[/x] "), answers.append)
            await user.settle()
            await user.press(*keys)
        assert answers == ["[/x] q1", None]


def test_a_letter_has_one_meaning_on_every_screen():
    names = {}
    for package in (screens, widgets):
        for module in pkgutil.iter_modules(package.__path__):
            import_module(f"{package.__name__}.{module.name}")
    pending = [Widget]
    while pending:
        kind = pending.pop()
        pending += kind.__subclasses__()
        if kind.__module__.startswith(("screens.", "widgets.")):
            for binding in vars(kind).get("BINDINGS", ()):
                for letter in set(binding.key.split(",")) & set(ascii_letters) - set("jk"):
                    names.setdefault(letter, set()).add(binding.id)
    assert names["a"] == {"accept"}
    assert {letter: found for letter, found in names.items() if len(found) > 1} == {}


async def test_in_a_terminals_own_colours_the_cursor_is_underlined_and_not_filled(open_app, history):
    async with open_app((80, 24)) as user:
        user.app.theme = "ansi-dark"
        await user.settle()
        table = user.screen.table
        assert table.cursor_style.underline
        assert table.cursor_style.background == table.visual_style.background
