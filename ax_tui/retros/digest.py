"""A session in a few pages, for whoever writes its retro. It is all that a model is shown."""

from collections.abc import Iterator

from peewee import fn

from ax_tui.retros import heuristic
from ax_tui.retros.fields import as_text
from ingest.redact import excerpt, outgoing
from models.calls import FAILED, CallFact
from models.evidence import Call, Session, Turn
from models.settings import Settings

LONGEST = 24_000
LONGEST_SPEECH = 900
LONGEST_CALL = 240


def digest(settings: Settings, session: Session) -> str:
    """Masked, with `~` for the home folder. A long session keeps its start and its end."""
    lines = [text for _, text in sorted([*_speech(session), *_calls(session)], key=lambda line: line[0])]
    parts = [
        f"Project: {session.project or '?'}. Agent: {session.source}. Model: {session.model or '?'}.",
        f"Counted by ax:\n{as_text(heuristic.draft(session))}",
        "In order (prompts, the last reply to each, failed calls and their fixes):",
        excerpt("\n".join(lines), LONGEST),
    ]
    return str(outgoing("\n\n".join(parts), settings.home))


def _speech(session: Session) -> Iterator[tuple[int, str]]:
    spoken = (Turn.session_id == session.id) & Turn.kind.in_(["prompt", "brief", "assistant"])
    turns = list(Turn.select(Turn.seq, Turn.kind, Turn.text).where(spoken).order_by(Turn.seq).tuples())
    for place, (seq, kind, text) in enumerate(turns, 1):
        if kind != "assistant":
            yield seq, f"USER: {_line(text, LONGEST_SPEECH)}"
        elif place == len(turns) or turns[place][1] != "assistant":
            yield seq, f"AGENT: {_line(text, LONGEST_SPEECH)}"


def _calls(session: Session) -> Iterator[tuple[int, str]]:
    own = CallFact.session_id == session.id
    fixes = CallFact.uid.in_(CallFact.select(CallFact.fix_uid).where(own & FAILED))
    what = fn.coalesce(Call.command, Call.target, "")
    query = CallFact.select(
        CallFact.seq, CallFact.failed, CallFact.tool, what, CallFact.error_line, Call.feedback
    )
    found = query.join(Call, on=Call.id == CallFact.call_id).where(own & (FAILED | fixes))
    for seq, failed, tool, call, error, feedback in found.order_by(CallFact.position).tuples():
        told = f"{'FAILED' if failed else 'THEN WORKED'} {tool}: {_line(call, LONGEST_CALL)}"
        yield seq, f"{told} -> {_line(error, LONGEST_CALL)}" if error else told
        if feedback:
            yield seq, f"USER: {_line(feedback, LONGEST_SPEECH)}"


def _line(text: str, limit: int) -> str:
    return " ".join(excerpt(text, limit).split())
