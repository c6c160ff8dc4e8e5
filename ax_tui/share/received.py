"""A received session as text for a terminal."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from ax_tui.share import wording
from ax_tui.share.document import Document, Thread, milliseconds
from ax_tui.share.export import redactions_in_words
from models import formats
from models.errors import NotFound


def lines(document: Document, expand: Sequence[str], everything: bool) -> Iterator[str]:
    """Subagents' turns are given when their id starts with one of `expand`, or with `everything`."""
    for prefix in expand:
        if not any(subagent.session.id.startswith(prefix) for subagent in document.subagents):
            raise NotFound(f"This file has no subagent whose id starts with {prefix!r}.")
    exported = formats.moment(milliseconds(document.exported_at))
    yield from _facts(document)
    yield _line("Shared", f"{exported}; redactions: {redactions_in_words(document.redactions)}")
    yield from _turns(document)
    for subagent in document.subagents:
        yield ""
        if everything or subagent.session.id.startswith(tuple(expand)):
            yield from _facts(subagent)
            yield from _turns(subagent)
        else:
            yield _line(
                "Subagent", f"{subagent.session.id}: {subagent.session.title} (--all shows its turns)"
            )


def _line(name: str, text: str) -> str:
    return f"{name:8} {formats.cell('text', text)}"


def _facts(thread: Thread) -> Iterator[str]:
    yield _line("Title", thread.session.title or "(none)")
    yield from (_line(name, text) for name, text in wording.facts(thread).items())
    yield from (_line("Changed", file.path) for file in thread.files)
    yield from (_line("Commit", f"{commit.sha[:8]} {commit.subject}") for commit in thread.commits)


def _turns(thread: Thread) -> Iterator[str]:
    # The sender's text is set off, so that it cannot pass for a heading of ours.
    def quoted(text: str, margin: str) -> str:
        return indent(text.rstrip(), margin, lambda line: True)

    for turn in thread.turns:
        when = formats.moment(milliseconds(turn.at)) if turn.at else ""
        yield "\n" + formats.cell("text", f"{wording.label(turn)} {when}")
        if turn.text.strip():
            yield quoted(turn.text, "  │ ")
        for call in turn.calls:
            outcome = wording.outcome(call)
            told = f"{call.tool} {wording.subject(call, thread.session.cwd)} {outcome and f'({outcome})'}"
            yield "  → " + formats.cell("text", told)
            if call.status in ("error", "blocked") and (said := call.feedback or call.output):
                yield quoted(said, "    │ ")
