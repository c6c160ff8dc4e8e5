"""The demo: a made-up history in a scratch home."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ax_tui.demo.claude import ClaudeSession
from ax_tui.settings import load_settings
from models import clock
from models.settings import Settings


@contextmanager
def demo_settings() -> Iterator[Settings]:
    """Settings that point only into a scratch folder, which is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="ax-demo-") as scratch:
        home = Path(scratch).resolve()
        env = {name: value for name, value in os.environ.items() if name == "AX_NOW" or name[:3] != "AX_"}
        settings = load_settings({**env, "AX_HOME": str(home)}, demo=True)
        session = ClaudeSession(home, at=clock.local(clock.now() - clock.HOUR))
        session.prompt("Why does the checkout test fail?").reply("The total is rounded twice.")
        yield replace(settings, cwd=home)
