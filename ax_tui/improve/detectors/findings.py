"""What a detector hands back, and the draft proposal that it becomes."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ax_tui.improve.proposals import MOST_CITED, Citation, Draft
from ax_tui.improve.untrusted import quote
from models.improve import Form
from models.samples import Message, Sample, Step, cost

LEAST_SESSIONS = 3
CITED_LETTERS = 300
T = TypeVar("T", bound=Hashable)


@dataclass
class Finding:
    trigger: str
    title: str
    hypothesis: str
    wordings: Sequence[str]
    matcher: dict[str, Any]  # `recurrence` explains it
    cases: Sequence[Step | Message] = ()  # each time that it happened
    fixes: dict[str, Step] = field(default_factory=dict)  # by a case's uid, the call that then worked
    form: Form = "guidance"
    payload: dict[str, Any] = field(default_factory=dict)
    beside: str | None = None
    citations: list[Citation] = field(default_factory=list)  # beyond its cases
    counts: dict[str, Any] = field(default_factory=dict)  # fields of Draft, in place of what the cases give

    def draft(self, sample: Sample, project: str) -> Draft:
        members = sample.members
        failed = [case for case in self.cases if isinstance(case, Step) and case.status != "ok"]
        seconds = round(sum(step.duration_ms or 0 for step in failed) / 1000, 1)
        counts: dict[str, Any] = {
            "examined": len(sample.roots),
            "frequency": len(self.cases),
            "sessions": len(sample.sessions(self.cases)),
            "latest_at": max((case.at for case in self.cases if case.at), default=None),
        }
        harnesses = ranked(members[case.session_id].harness for case in self.cases)
        return Draft(
            form=self.form,
            title=self.title,
            hypothesis=self.hypothesis,
            wordings=self.wordings[:3],
            trigger=self.trigger,
            project=project,
            project_root=project_root(sample),
            harnesses=harnesses or ranked(member.harness for member in members.values()),
            matcher=self.matcher,
            evidence=[*self._cited(sample)[: MOST_CITED - len(self.citations[:4])], *self.citations],
            waste={"calls": len(failed), "seconds": seconds, "usd": cost(failed)} if failed else {},
            payload=self.payload,
            beside=self.beside,
            **counts | self.counts,
        )

    def _cited(self, sample: Sample) -> list[Citation]:
        """One case from each session, those with a fix first, then the newest."""
        order = sorted(self.cases, key=lambda case: (case.uid in self.fixes, case.at or 0, case.uid))
        chosen = {sample.root(case.session_id): case for case in order}
        cases = [case for case in reversed(order) if chosen[sample.root(case.session_id)] is case]
        return [
            self._citation(case, sample.members[case.session_id].native_id) for case in cases[:MOST_CITED]
        ]

    def _citation(self, case: Step | Message, session: str) -> Citation:
        place = (case.uid, session, case.seq, case.at)
        if isinstance(case, Message):
            return Citation("turn" if case.origin == "prompt" else "call", *place, case.text[:CITED_LETTERS])
        fix = self.fixes.get(case.uid)
        fixed = (_told(fix), fix.uid) if fix else (None, None)
        return Citation("call", *place, _told(case), case.error_line or None, *fixed)


def _told(step: Step) -> str:
    told = (step.command or f"{step.tool} {step.target or ''}".strip())[:CITED_LETTERS]
    return f"{told} (outside the sandbox)" if step.unsandboxed else told


def project_root(sample: Sample) -> str | None:
    roots = ranked(root for member in sample.members.values() if (root := member.project_root or member.cwd))
    return roots[0] if roots else None


def ranked(values: Iterable[T]) -> list[T]:
    """The commonest first. Ties go by value, so that the order of reading plays no part."""
    counts = Counter(values)
    return sorted(counts, key=lambda value: (-counts[value], str(value)))


def listed(texts: Iterable[str], last: str = "or") -> str:
    """Untrusted texts as a list in a sentence."""
    *others, final = (quote(text, 60) for text in texts)
    return f"{', '.join(others)} {last} {final}" if others else final


def share(sample: Sample, cases: Iterable[Step | Message]) -> str:
    return f"{len(sample.sessions(cases))} of {len(sample.roots)} sessions"
