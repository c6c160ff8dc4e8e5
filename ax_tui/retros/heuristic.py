"""The retro that ax drafts from the evidence alone. No model is called.

Its text may end up in a rule or a card, so all that comes from the transcript is quoted.
"""

import re

from ax_tui.improve.untrusted import quote
from ax_tui.retros.fields import Fields
from ax_tui.retros.work import Failure, Work, work_of
from models.evidence import Session
from models.formats import count

GUARD_AT = 3
RULE_AT = 2
NAMED = 2

# A prompt that is a document, such as a plan handed over, goes by its heading.
_HEADING = re.compile(r"(?:[^\n]{1,40}:\s*\n)?#{1,2} +([^\n]{20,})")


def draft(session: Session) -> Fields:
    work = work_of(session)
    return {
        "tried": _tried(session, work),
        "worked": _worked(work),
        "failed": _failed(work),
        "next": _next(work),
    }


def _tried(session: Session, work: Work) -> str:
    prompt = session.first_prompt or session.title or ""
    heading = _HEADING.match(prompt)
    asked = " ".join((heading[1] if heading else prompt).split())
    parts = [f"Asked: {quote(asked, 160)}." if asked else "No prompt was recorded."]
    effort = count(session.turns, "turn")
    if work.tools:
        tool, times = work.tools.most_common(1)[0]
        effort += f" and {count(work.tools.total(), 'call')}"
        effort += f", counting {count(session.subagents, 'subagent')}" if session.subagents else ""
        effort += f"; most used: {quote(tool)} ({times:,})"
    parts.append(f"{effort}.")
    if work.files:
        path, times = work.files.most_common(1)[0]
        named = quote(path if len(path) <= 80 else f"…{path[-79:]}")
        if len(work.files) == 1:
            parts.append(f"Edited {named}{f' {_times(times)}' if times > 1 else ''}.")
        else:
            most = f"most often {named} ({times})" if times > 1 else f"among them {named}"
            parts.append(f"Edited {len(work.files):,} files, {most}.")
    return "\n".join(parts)


def _worked(work: Work) -> str | None:
    parts = []
    if work.commits:
        parts.append(f"Made {count(len(work.commits), 'commit')}: {_some(work.commits)}.")
    if work.recovered:
        share = f"{work.recovered:,} of " if work.recovered < work.failed else ""
        parts.append(f"Recovered from {share}{count(work.failed, 'failed call')}.")
    if not parts and work.answered and not work.failures:
        parts.append("No call failed.")
    return "\n".join(parts) or None


def _failed(work: Work) -> str | None:
    parts = []
    if work.failures:
        # The most frequent is often a red test, which would hide the one worth remembering.
        told = work.failures[:1]
        if told[0].ordinary:
            told += [failure for failure in work.failures if not failure.ordinary][:1]
        parts += [f"{_failing(failure)}." for failure in told]
        if others := work.failed - sum(len(failure.calls) for failure in told):
            parts.append(f"{count(others, 'other call')} failed.")
    if work.corrections:
        first = ", the first" if work.corrections[1:] else ""
        parts.append(f"{count(len(work.corrections), 'correction')}{first}: {quote(work.corrections[0])}.")
    if work.overstated:
        parts.append(f"Marked done despite an error: {_some(work.overstated)}.")
    return "\n".join(parts) or None


def _next(work: Work) -> str | None:
    for failure in work.failures:
        # Failures with different errors share nothing that one guard could catch.
        if failure.alike >= GUARD_AT and not failure.ordinary and failure.error:
            guard, fix = f"Guard {quote(failure.name)} against {quote(failure.error)}.", failure.fix()
            return f"{guard} What worked: {quote(fix)}." if fix else guard
    if len(work.corrections) >= RULE_AT:
        return "Turn the corrections into a rule in the project's guidance."
    return None


def _failing(failure: Failure) -> str:
    times, error = len(failure.calls), failure.error
    if all(call.refused_by == "user" for call in failure.calls):
        return f"{quote(failure.name)} was declined {_times(times)}"
    told = f"{quote(failure.name)} failed {_times(times)}"
    share = "" if failure.alike == times else f", {_times(failure.alike)}"
    return f"{told}{share} with {quote(error)}" if error else told


def _times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")


def _some(texts: list[str]) -> str:
    more = f" and {len(texts) - NAMED:,} more" if len(texts) > NAMED else ""
    return ", ".join(quote(text, 80) for text in texts[:NAMED]) + more
