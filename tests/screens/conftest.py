"""Drives the app by keys, as a user would.

async def test_something(open_app, refresh, home):
    ClaudeSession(home).prompt("hello")
    refresh()
    async with open_app() as user:
        await user.press("3", "j", "enter")     # returns once every query and write has ended
        assert "hello" in user.sees
        await user.matches_snapshots()          # 80x24 and 120x40, dark and light

The clock stands at NOW unless the test sets AX_NOW. `pytest --snapshot-update` records snapshots.
"""

import asyncio
import gc
import time
from contextlib import asynccontextmanager

import pytest
from pytest_textual_snapshot import SVGImageExtension
from textual.events import Key

from ax_tui.app import AxApp
from ax_tui.settings import load_settings
from screens.base import AxScreen

NOW = "2026-03-09T12:00:00Z"
SIZES = ((80, 24), (120, 40))
THEMES = ("dark", "light")
PATIENCE_SECONDS = 20


@pytest.fixture(autouse=True)
def fixed_clock(home, monkeypatch):
    monkeypatch.setenv("AX_NOW", NOW)
    monkeypatch.setattr("screens.base.RELOAD_SECONDS", 0)
    monkeypatch.setattr("screens.base.REST_PER_WORK", 0)


@pytest.fixture(autouse=True)
def no_guessing(monkeypatch):
    """After a key Textual sleeps until the processor looks idle; `User.settle` knows when the app is."""
    for module in ("textual.app", "textual.pilot"):
        monkeypatch.setattr(f"{module}.wait_for_idle", lambda *_: asyncio.sleep(0))


@pytest.fixture(autouse=True)
def fewer_collections():
    """Drawing makes many small objects, and looking for cycles among them is a good part of its time."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    yield
    gc.set_threshold(*usual)


class User:
    def __init__(self, pilot, snapshot):
        self.pilot, self.app, self._snapshot = pilot, pilot.app, snapshot

    @property
    def screen(self):
        return self.app.screen

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.screen._compositor.render_strips()]

    @property
    def sees(self):
        """The whole screen as text."""
        return "\n".join(self.lines)

    @property
    def toasts(self):
        return [notification.message for notification in self.app._notifications]

    @property
    def clipboard(self):
        return self.app.clipboard

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def type(self, text):
        await self.pilot.press(*text)
        await self.settle()

    async def burst(self, *keys):
        """All at once, as keys arrive over a slow connection."""
        for key in keys:
            self.app.post_message(Key(key, key if len(key) == 1 else None))
        await self.settle()

    async def click(self, text, times=1):
        """In the middle of the first place where the screen shows that text."""
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text) + len(text) // 2, y), times=times)
        await self.settle()

    async def resize(self, width, height):
        await self.pilot.resize_terminal(width, height)
        await self.until(lambda: self.screen.outer_size == (width, height))
        await self.settle()

    async def notice_new_data(self):
        """What the ingest worker does after a `refresh()`."""
        self.app.data_changed()
        await self.settle()

    async def settle(self):
        """Wait until the screen is at rest; showing one result may ask for the next."""
        calm, deadline = 0, time.monotonic() + PATIENCE_SECONDS
        while calm < 2:
            assert time.monotonic() < deadline, f"Never at rest: {self._unread()}\n{self.sees}"
            calm = 0 if self._busy() else calm + 1
            await self.until(lambda: not self._busy())
            await self.pilot.pause(0)
            if self._unread():
                calm = 0
                await asyncio.sleep(0.002)
            elif calm == 1:
                self.screen._compositor.render_strips()  # a table asks for its rows when it is drawn

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if self.app._exception:
                raise self.app._exception
            assert time.monotonic() < deadline, f"Still waiting, with this on the screen:\n{self.sees}"
            await asyncio.sleep(0.002)

    def _busy(self):
        screens = [screen for screen in self.app.screen_stack if isinstance(screen, AxScreen)]
        return any(screen.jobs.busy or (screen.stale and screen is self.screen) for screen in screens)

    def _unread(self):
        # The screen below a dialog shows around it, and is laid out again after a resize too.
        screens = [screen for screen in self.app.screen_stack if screen.is_current]
        nodes = [self.app, *(node for screen in screens for node in screen.walk_children(with_self=True))]
        waiting = [node for node in nodes if node.message_queue_size or node._next_callbacks]
        below = [screen for screen in screens if screen is not self.screen and screen._layout_required]
        for screen in below:
            screen._update_timer.resume()  # covering a screen can leave that paused
        return waiting or below or self.screen._callbacks

    async def matches_snapshots(self, name="", sizes=SIZES, themes=THEMES):
        """Give `name` when a test takes more than one set."""
        for size in sizes:
            await self.resize(*size)
            for theme in themes:
                self.app.theme = f"textual-{theme}"
                await self.settle()
                label = "-".join(filter(None, [name, "{}x{}".format(*size), theme]))
                assert self.app.export_screenshot(simplify=True) == self._snapshot(name=label), self.sees


@pytest.fixture
def open_app(settings, snapshot):
    """Opens the app on the stores as they are; with `live=True` it ingests as the real one does."""

    @asynccontextmanager
    async def run(size=(120, 40), *, live=False):
        app = AxApp(load_settings(), live=live)
        try:
            async with app.run_test(size=size) as pilot:
                user = User(pilot, snapshot.use_extension(SVGImageExtension))
                await user.settle()
                yield user
        finally:
            app.stop_ingest()

    return run
