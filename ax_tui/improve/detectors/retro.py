"""`retro:` a failure that the retros of several sessions report."""

import re
from collections.abc import Iterator, Sequence

from ax_tui.improve.detectors.differences import ordinary
from ax_tui.improve.detectors.findings import Finding, ranked
from ax_tui.improve.detectors.phrases import content
from ax_tui.improve.proposals import Citation
from ax_tui.improve.untrusted import quote
from models.retros import Retro
from models.samples import Sample, Step

LEAST_RETROS = 2
LEAST_OCCURRENCES = 3
_COUNT = re.compile(r"\b(\d{1,3}) ?(?:times|x|×)(?!\w)|(?<!\w)[x×] ?(\d{1,3})\b|\b(twice)\b", re.I)
_FILLER = frozenset(content("failed fails failure error errors times twice kept because exec tool"))


def retros(sample: Sample) -> list[Retro]:
    """Those that report a failure, oldest session first."""
    query = Retro.select().where(sample.has(Retro.session_id) & (Retro.failed != ""))
    return sorted(
        query, key=lambda retro: (sample.members[retro.session_id].started_at or 0, retro.session_id)
    )


def topic(retro: Retro) -> set[str]:
    return set(content((retro.failed or "")[:400])) - _FILLER


def about(retro: Retro, words: Sequence[str] | set[str]) -> bool:
    """Whether most of the shorter of the two is in the longer."""
    own = topic(retro)
    shared = len(own.intersection(words))
    return shared >= 2 and 3 * shared >= 2 * min(len(own), len(words))


def find(sample: Sample, others: Sequence[Finding]) -> Iterator[Finding]:
    """Retros about one of the `others` are cited there instead."""
    left = []
    for retro in retros(sample):
        own = [
            step for step in sample.failures if step.session_id == retro.session_id and _quotes(retro, step)
        ]
        known = next((finding for finding in others if _reports(retro, own, finding)), None)
        if known:
            known.citations.insert(0, _citation(sample, retro))
        # One that ax wrote itself reports whatever failed most, which is usually ordinary work.
        elif retro.source != "heuristic" or any(map(_telling, own)):
            left.append(retro)
    while left:
        group = [left[0], *(retro for retro in left[1:] if about(retro, topic(left[0])))]
        left = [retro for retro in left if retro not in group]
        advised = [retro.next for retro in reversed(group) if retro.next]
        if (
            advised
            and len(_roots(sample, group)) >= LEAST_RETROS
            and _occurrences(group) >= LEAST_OCCURRENCES
        ):
            yield _finding(sample, group, advised)


def _telling(failure: Step) -> bool:
    return bool(failure.command) and not ordinary(failure) and failure.refused_by != "user"


def _quotes(retro: Retro, failure: Step) -> bool:
    return len(failure.error_line) > 10 and failure.error_line[:60].lower() in (retro.failed or "").lower()


def _reports(retro: Retro, own: list[Step], finding: Finding) -> bool:
    cases = [case for case in finding.cases if case.session_id == retro.session_id and isinstance(case, Step)]
    return any(
        case in own or about(retro, {*content(f"{case.name} {case.error_line}")} - _FILLER) for case in cases
    )


def _roots(sample: Sample, group: list[Retro]) -> set[int]:
    return {sample.root(retro.session_id) for retro in group}


def _occurrences(group: list[Retro]) -> int:
    counts = [_COUNT.search(retro.failed or "") for retro in group]
    return sum(1 if not count else 2 if count[3] else int(count[1] or count[2]) for count in counts)


def _citation(sample: Sample, retro: Retro) -> Citation:
    member = sample.members[retro.session_id]
    return Citation(
        "retro", str(retro.id), member.native_id, None, member.started_at, retro.failed, None, retro.next
    )


def _finding(sample: Sample, group: list[Retro], advised: list[str]) -> Finding:
    # The first two retros name it, so that a later one does not change its id.
    words = sorted(topic(group[0]) & topic(group[1]))
    failed = quote(group[-1].failed or "", 160)
    citations = [_citation(sample, retro) for retro in reversed(group)]
    return Finding(
        trigger=f"retro:{' '.join(words[:8])}",
        title=f"Retros keep reporting {quote(group[-1].failed or '', 70)}",
        hypothesis=f"{len(group)} retros report it, {_occurrences(group)} times in all: {failed}.",
        wordings=[f"A lesson from earlier sessions here: {quote(text, 240)}" for text in ranked(advised)],
        matcher={"kind": "retro", "words": words},
        citations=citations,
        counts={
            "frequency": _occurrences(group),
            "sessions": len(_roots(sample, group)),
            "latest_at": citations[0].at,
        },
    )
