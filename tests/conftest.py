import json
import os
import subprocess
import time
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as profiles

from ax_tui.cli import root
from ax_tui.demo.repository import GitRepository
from ax_tui.settings import load_settings
from models import clock
from models.store import close_stores, open_stores

profiles.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
profiles.load_profile("seeded")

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
    yield home
    close_stores()
    clock.fix(None)


@pytest.fixture
def settings(home):
    """The scratch home's settings, with its stores open."""
    loaded = load_settings()
    open_stores(loaded.data_dir)
    return loaded


@pytest.fixture
def refresh(settings):
    """Ingests the scratch home, with the config and AX_NOW as they are now; no stage may fail."""

    def run(**options):
        from ax_tui.refresh import refresh
        from ingest.context import Options

        report = refresh(load_settings(), Options(**options))
        assert not [stage.error for stage in report.stages if stage.error]
        return report

    return run


@pytest.fixture
def shop(home, monkeypatch):
    """A repository with one commit, of 1 March. Today is 10 March."""
    monkeypatch.setenv("AX_NOW", "2026-03-10T12:00:00Z")
    repository = GitRepository(home / "code/shop", remote="git@example.com:acme/shop.git")
    repository.commit("Start", {"README.md": "shop\n", "src/cart.py": "0\n"})
    return repository


@pytest.fixture
def processes(monkeypatch):
    """The command lines of the processes started since it was last cleared."""
    started = []

    class Counted(subprocess.Popen):
        def __init__(self, args, **options):
            started.append(args)
            super().__init__(args, **options)

    monkeypatch.setattr(subprocess, "Popen", Counted)
    return started


class Done(NamedTuple):
    status: int
    out: str
    err: str


class Ax:
    """Runs the command line in this process."""

    def __init__(self, capsys):
        self.capsys = capsys

    def __call__(self, *args):
        self.capsys.readouterr()
        status = root.run([str(arg) for arg in args])
        return Done(status, *self.capsys.readouterr())

    def json(self, *args):
        done = self(*args, "--json")
        assert done.status == 0, done.err
        return json.loads(done.out)

    def rows(self, *args):
        return self.json(*args)["rows"]


@pytest.fixture
def ax(capsys):
    return Ax(capsys)
