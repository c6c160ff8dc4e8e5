import os
import time

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Set, it changes every snapshot, and Textual reads it on import.
os.environ.pop("NO_COLOR", None)

OUTSIDE = ("AX_", "XDG_", "CLAUDE_", "CODEX_", "PI_", "GEMINI_", "OPENCODE_", "CURSOR_", "GIT_")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A scratch home, so that no test can reach the real one."""
    home = tmp_path / "home"
    home.mkdir()
    for name in list(os.environ):
        if name.startswith(OUTSIDE):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AX_HOME", str(home))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.chdir(home)
    time.tzset()
    return home
