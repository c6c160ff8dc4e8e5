"""The optional Stop hook that asks the agent for a retro, once a session, and stores its answer.

The agent only has to reply, so it needs no permission and no way out of its sandbox.
"""

import json
import os
import re
import sys

from ax_tui.hooks import Event, Verdict, hook

FOLDER = "retro-asked"  # in the data folder: a file for each session, empty while an answer is awaited
FEWEST_CALLS = 5  # a shorter session has nothing to teach yet
SEARCHED = 4_000_000
REQUEST = (
    "Before you stop, write a short retro of this session for the user's records. Use no tool. Reply with "
    'one JSON object: {"tried": "what you set out to do", "worked": "what went well", "failed": "what '
    'went wrong", "next": "one concrete change that would help next time"}. Use null for any but the first '
    "if there is nothing to say. This is asked only once."
)
_CALL = re.compile(rb'"type": ?"(?:tool_use|function_call|custom_tool_call)"')


@hook(name="retro", events=["Stop"], deadline=9)
def run(event: Event) -> Verdict:
    if not re.fullmatch(r"[\w-]{1,100}", event.session_id):
        return Verdict.allow()
    note = os.path.join(os.environ["AX_DATA_DIR"], FOLDER, f"{event.session_id}.json")
    if os.path.exists(note):
        if not os.path.getsize(note):
            _store(event, note)
        return Verdict.allow()
    if event.raw.get("stop_hook_active") or not _has_worked(str(event.raw.get("transcript_path"))):
        return Verdict.allow()
    # If the question cannot be noted, it is not asked.
    os.makedirs(os.path.dirname(note), mode=0o700, exist_ok=True)
    os.close(os.open(note, os.O_CREAT | os.O_EXCL, 0o600))
    return Verdict.block(REQUEST)


def _has_worked(transcript: str) -> bool:
    if not os.path.isfile(transcript):
        return False
    with open(transcript, "rb") as file:
        start = file.read(SEARCHED)
    return len(start) == SEARCHED or len(_CALL.findall(start)) >= FEWEST_CALLS


def _store(event: Event, note: str) -> None:
    import subprocess
    from pathlib import Path

    from ingest.redact import mask_data

    reply = str(event.raw.get("last_assistant_message") or "")
    Path(note).write_text("{}")
    if not (start := re.search(r'\{\s*"(?:tried|worked|failed|next)"', reply)):
        return
    answer, _ = json.JSONDecoder(strict=False).raw_decode(reply, start.start())
    fields = {name: answer.get(name) for name in ("tried", "worked", "failed", "next")}
    Path(note).write_text(json.dumps(mask_data(fields)))
    source = "codex_rollout" if event.harness == "codex" else "claude_stop_hook"
    ax = [sys.executable, "-I", "-c", "from ax_tui.main import main; main()"]
    command = [*ax, "retro", "emit", "--session", event.session_id, "--from-file", note, "--source", source]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise RuntimeError(f"the retro was not stored, and is kept in {note}: {done.stderr.strip()}")
    Path(note).write_text("{}")
