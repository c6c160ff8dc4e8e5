"""The command line among pipes, closed streams and code pages."""

import os
import subprocess
import sys

import pytest

from ax_tui.cards.store import NAME as CARDS

SCRIPT = [sys.executable, "-c", "from ax_tui.main import main; main()", "sessions", "list", "--no-refresh"]


@pytest.fixture(autouse=True)
def history(ax, home):
    folder = home / ".claude/projects/p"
    folder.mkdir(parents=True)
    (folder / "a.jsonl").write_text('{"type": "user", "message": {"content": "修改"}}', encoding="utf-8")
    ax("ingest")


def test_a_reader_that_leaves_early_is_no_failure():
    read, write = os.pipe()
    os.close(read)
    done = subprocess.run(SCRIPT, stdout=write, stderr=subprocess.PIPE, check=False)
    os.close(write)
    assert (done.returncode, done.stderr) == (0, b"")


def test_piped_output_is_utf8_under_any_code_page():
    done = subprocess.run(
        SCRIPT, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=True
    )
    assert "修改" in done.stdout.decode()


def test_closed_streams(ax):
    for name, args, status in (("stdin", (), 1), ("stdout", ("sessions", "list"), 0)):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, name, None)
            assert ax(*args).status == status
            getattr(sys, name).close()


def test_a_huge_limit_means_everything(ax):
    assert len(ax.rows("sessions", "list", "--limit", "9" * 30)) == 1


def test_doctor_checks_the_cards(ax, settings):
    (settings.data_dir / CARDS).write_text("not a database")
    done = ax("doctor", "--no-refresh")
    assert (done.status, f"{CARDS}: Damaged" in done.out) == (1, True)
