"""Histories of extreme shapes."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ax_tui.demo.claude import ClaudeSession

START = datetime(2026, 1, 1, tzinfo=UTC)


def huge_transcript(home: Path) -> ClaudeSession:
    """1 GB in one file, with a 50 MB image on one line."""
    shutil.rmtree(home, ignore_errors=True)
    session, log = ClaudeSession(home, at=START), "compiled src/module.c in 12 ms\n" * 3000
    image = {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": "QUJD" * 12_500_000},
    }
    number = 0
    while not number or session.path.stat().st_size < 1e9:
        number += 1
        session.prompt(f"Build target {number}").shell(f"make target{number}", log).reply("Built.")
        if number == 2000:
            session.raw({"type": "user", "uuid": "image", "message": {"role": "user", "content": [image]}})
    return session


def many_sessions(home: Path, count: int) -> None:
    if not home.exists():
        for number in range(count):
            at, cwd = START + timedelta(minutes=3 * number), f"/home/dev/project{number % 200}"
            session = ClaudeSession(home, at=at, cwd=cwd).prompt(
                f"Fix ticket {number} in module{number % 977}"
            )
            session.shell("make test", "ok").reply("Fixed.")
