import pytest

from tests.ax_tui.cards.deck import Deck


@pytest.fixture
def deck(home, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-03-02T08:00:00Z")
    return Deck(home)
