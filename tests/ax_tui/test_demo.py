from pathlib import Path

import pytest

from ax_tui import catalog, model_call
from ax_tui.demo.history import demo_settings
from ax_tui.improve import decisions
from ax_tui.refresh import refresh
from ax_tui.share import gist
from models import clock
from models.errors import AxError
from models.evidence import Session
from models.git import Produced
from models.store import close_stores, open_stores


def test_the_demo_has_something_for_every_screen(home, monkeypatch, processes):
    monkeypatch.setenv("AX_NOW", "2026-03-09T00:10:00Z")
    with demo_settings() as settings:

        def rows(name, **args):
            return catalog.all_views()[name].run(settings, args).rows

        open_stores(settings.data_dir)
        assert clock.fixed() == clock.parse_time("2026-03-09T00:10:00Z")
        report = refresh(settings)
        assert not report.problems
        sessions = list(Session.select())
        assert {session.harness for session in sessions} == {"claude", "codex"}
        assert max(session.ended_at for session in sessions) <= clock.now()
        for trait in ("parent", "forked_from", "compactions"):
            assert any(getattr(session, trait) for session in sessions), trait
        assert Produced.select().count() > 10

        queue = rows("improve list")
        kinds = {row["trigger"].partition(":")[0] for row in queue}
        assert kinds >= {"workaround", "correction", "routine"}
        verdicts = {row["project"]: (row["progress"], row["suggested"]) for row in rows("improve verdict")}
        assert verdicts == {"shop": ("ready to lock", "adopted"), "billing": ("7 of 10 sessions", None)}
        for row in queue:
            assert decisions.accept(settings, row["id"], "apply").path.is_relative_to(settings.home)

        hooks = {row["hook"]: row for row in rows("hooks list")}
        assert hooks["no-force-push"]["blocks"] == 1
        assert hooks["~/.claude/hooks/format.sh"]["errors"] > 3
        assert len(rows("retro list", since="all")) == 5
        assert len(rows("cards list")) == 5

        with pytest.raises(AxError, match="demo"):
            model_call.chosen(settings)
        with pytest.raises(AxError, match="demo"):
            gist.find_gh(settings)
        assert settings.cwd.is_relative_to(settings.home)
        close_stores()
    assert not settings.home.exists()
    assert not list(home.iterdir())
    assert {Path(command[0]).name.rstrip("0123456789.") for command in processes} == {"git", "python"}


def test_the_demo_is_the_same_at_any_hour_and_ignores_the_users_folders(home, monkeypatch, ax):
    monkeypatch.setenv("AX_DATA_DIR", str(home / "data"))
    monkeypatch.setenv("AX_NOW", "2027-08-01T23:50:00Z")
    digest = ax("--demo", "--once")
    assert "This is a demo" in digest.err
    monkeypatch.delenv("AX_NOW")
    top = ax.rows("--demo", "improve", "recommend", "--limit", 3)
    assert len(top) == 3
    for row in top:
        assert f"{row['id']}  {row['project']}: {row['title']}" in digest.out
    assert not list(home.iterdir())
