import pytest

from tests.ax_tui.cards.deck import Deck


@pytest.fixture
def deck(home):
    deck = Deck(home)
    deck.add()
    deck.add("styles/errors", "Error messages", "Name the cause and the fix.", scope="lang:python")
    waiting = {
        "status": "candidate",
        "observations": 2,
        "last_observed": "2026-03-08",
        "provenance": "ax:retro",
    }
    deck.add(
        "lessons/assets", "Build the [bold]assets[/x] first", "Run `make assets` before the tests.", **waiting
    )
    for session in ("s1", "s2"):
        deck.prompt(session=session)
    return deck


async def test_downvote_and_review_by_key(open_app, deck, ax):
    async with open_app() as user:
        await user.press("6", "left")
        assert "[bold]assets[/x]" in user.sees
        assert "Downvote" not in user.lines[-1]
        await user.matches_snapshots()
        await user.press("a")
        assert "make assets" in user.sees
        await user.press("tab", "enter", "g", "minus")
        assert "noisy" in user.sees
        await user.press("x", "escape", "enter")
        assert "s2" in user.sees
        await user.press("escape", "G", "x", "tab", "enter")
    assert {row["id"]: (row["status"], row["downvoted"]) for row in ax.rows("cards")} == {
        "lessons/assets": ("confirmed", 0),
        "rules/migrations": ("confirmed", 1),
        "styles/errors": ("retired", 0),
    }


async def test_with_no_good_card_it_says_how_to_begin_and_what_is_wrong(open_app, home):
    Deck(home).raw("notes.md", "No frontmatter.")
    async with open_app() as user:
        await user.press("6", "left", "minus", "a", "x")
        assert "ax cards install" in user.sees
        assert "Skipped" in user.sees
