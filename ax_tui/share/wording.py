"""How a shared session reads, the same on a page and in a terminal."""

from ax_tui.share.document import Call, Thread, Turn, milliseconds
from models import formats
from models.evidence import TOKEN_KEYS

SLOW_MS = 1000  # a quicker call's duration is not worth the room
LABELS = {
    "prompt": "User",
    "assistant": "Agent",
    "control": "Notice",
    "compaction": "Context compacted",
    "interrupt": "Interrupted by the user",
    "api_error": "API error",
}


def label(turn: Turn) -> str:
    named = LABELS.get(turn.kind) or turn.kind.capitalize()
    return " · ".join(filter(None, (named, turn.name, turn.status)))


def subject(call: Call, cwd: str | None) -> str:
    target = (call.target or "").removeprefix(f"{cwd}/").removeprefix(f"{cwd}\\")
    spelled = ", ".join(f"{name}: {value}" for name, value in call.arguments.items())
    return call.command or ": ".join(filter(None, (target, call.description))) or spelled


def outcome(call: Call) -> str:
    words = {"ok": "", "unrecorded": "", "started": "no result", "error": "failed"}
    status = f"exit {call.exit_code}" if call.exit_code else words.get(call.status, call.status)
    took = formats.duration(ms) if (ms := call.duration_ms or 0) >= SLOW_MS else ""
    return " · ".join(filter(None, (status, took)))


def facts(thread: Thread) -> dict[str, str]:
    s, counts, usage = thread.session, thread.counts, thread.usage
    start, end = milliseconds(s.started_at), milliseconds(s.ended_at)
    span = formats.moment(start)
    if start is not None and end is not None and end >= start:
        span += f", for {formats.duration(end - start)}"
    tokens = ", ".join(f"{formats.short(getattr(usage, key))} {key.replace('_', ' ')}" for key in TOKEN_KEYS)
    if usage.input is None:
        estimate = usage.estimated_tokens
        tokens = f"about {formats.short(estimate)}, estimated from text" if estimate else "unknown"
    cost = formats.usd(usage.usd)
    if counts.subagents:
        cost += f"; {formats.usd(usage.total_usd)} with {formats.count(counts.subagents, 'subagent')}"
    if usage.unpriced_tokens:
        cost += f"; {formats.short(usage.unpriced_tokens)} tokens unpriced"
    work = [formats.count(counts.prompts, "prompt"), formats.count(counts.tool_calls, "call")]
    work += [f"{counts.tool_errors:,} failed", f"{formats.count(len(thread.files), 'file')} changed"]
    lines = {
        "Session": s.id,
        "Source": ", ".join(filter(None, (s.source, s.agent, s.model))),
        "Project": " ".join(
            filter(None, (s.project, s.branch and f"on {s.branch}", s.cwd and f"in {s.cwd}"))
        ),
        "Started": span,
        "Work": ", ".join(work),
        "Tokens": tokens,
        "Cost": cost,
    }
    return {name: text for name, text in lines.items() if text}
