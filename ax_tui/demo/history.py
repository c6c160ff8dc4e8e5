"""The demo: a made-up history in a scratch home, replayed through the same code as a real one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ax_tui.demo import owner
from ax_tui.demo.agents import Claude, milliseconds
from ax_tui.demo.projects import SHOP
from ax_tui.demo.story import FIX_DAY, Story, morning, slots
from ax_tui.refresh import refresh
from ax_tui.settings import load_settings
from models import clock
from models.settings import Settings
from models.store import close_stores, open_stores


@contextmanager
def demo_settings() -> Iterator[Settings]:
    """Settings that point only into a scratch folder, which is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="ax-demo-", ignore_cleanup_errors=True) as scratch:
        home = Path(scratch).resolve()
        env = {name: value for name, value in os.environ.items() if name == "AX_NOW" or name[:3] != "AX_"}
        settings = load_settings({**env, "AX_HOME": str(home), "HOME": str(home)}, demo=True)
        settings = replace(settings, cwd=home / "code" / SHOP.name)
        try:
            open_stores(settings.data_dir)
            _replay(settings)
        finally:
            close_stores()
        yield settings


def _replay(settings: Settings) -> None:
    now = clock.now()
    story = Story(settings.home, now)
    for slot in slots(now, fixed=False):
        story.tell(slot)
    with owner.clock_at(milliseconds(morning(now, FIX_DAY))):
        refresh(settings)
        owner.accept_first_proposals(settings, story)
        owner.set_up_hooks(settings)
        owner.write_cards(settings)
    later = [story.tell(slot) for slot in slots(now, fixed=True)]
    owner.fire_hooks(settings, [agent for agent in later if isinstance(agent.session, Claude)])
    refresh(settings)
    owner.write_retros(settings, story)
    story.start_one_more(now)
