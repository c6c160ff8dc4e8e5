import json
import subprocess
import textwrap
from typing import NamedTuple

import pytest

from ax_tui.hooks import entries
from ax_tui.hooks.declared import Declared
from ingest import hook_log


def write_hook(path, body, name="guard", **options):
    """A hook's file whose function has this body."""
    given = "".join(f", {key}={value!r}" for key, value in options.items())
    head = f"from ax_tui.hooks import Verdict, hook\n\n@hook(name={name!r}{given})\ndef run(event, git):\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(head + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ") + "\n")
    return path


def payload(command="ls", event="PreToolUse", **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": command}} if command else {}
    return {"hook_event_name": event, "session_id": "s1", "cwd": "/home/dev/shop", **call, **fields}


class Fired(NamedTuple):
    reply: dict | None
    logged: dict | None


@pytest.fixture
def fire(settings):
    """Runs an entry's command through a shell, as a harness does. It must exit 0."""

    def run(source=None, sent=None, *, name="guard", harness="claude", line=None):
        line = line or entries.command_here(settings, harness, source, Declared(name, [], []))
        log = settings.data_dir / hook_log.NAME
        if log.is_file():
            log.unlink()
        stdin = sent if isinstance(sent, bytes) else json.dumps(sent or payload()).encode()
        done = subprocess.run(line, shell=True, input=stdin, capture_output=True, timeout=30)
        assert done.returncode == 0
        added = log.read_bytes() if log.is_file() else b""
        return Fired(*(json.loads(text) if text else None for text in (done.stdout, added)))

    return run
