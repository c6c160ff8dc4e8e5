"""Anchors: the commands, file names and error words that come up most in an item's evidence."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ax_tui.compare.metrics import words
from ingest.redact import outgoing
from ingest.shell import normalised
from models.calls import CallFact
from models.evidence import FileUse
from models.improve import Proposal
from models.store import among

MOST = 10
_FILE = re.compile(r"(?<![\w.-])[\w-]{2,}(?:\.[\w-]+)*\.[a-z][a-z0-9]{0,4}(?![\w-])")
# They are in every other error, so naming one shows nothing.
_COMMON = """about after been before being cannot code could does error errors exit failed from have into line
    must only please redacted should some than that then there this used using want were what when which while
    will with would your"""
COMMON = frozenset(_COMMON.split())


def of_proposal(proposal: Proposal, home: Path) -> list[str]:
    found: list[str] = []
    for cited in outgoing(proposal.evidence, home):
        texts = [text for key in ("text", "worked") if (text := cited.get(key))]
        named = [normalised(text) for text in texts if cited["kind"] == "call"]
        named += [name for text in texts for name in _FILE.findall(text)]
        found += dict.fromkeys([*named, *_error_words(cited.get("error") or "")])
    return _commonest(found)


def of_sessions(ids: list[int], home: Path) -> list[str]:
    calls = CallFact.select(CallFact.command, CallFact.error_line).where(among(CallFact.session_id, ids))
    found: list[str] = []
    for command, error in calls.order_by(CallFact.session_id, CallFact.position).tuples():
        found += [command or "", *(_error_words(outgoing(error, home)) if error else ())]
    changed = among(FileUse.session_id, ids) & (FileUse.relation == "edited")
    paths = FileUse.select(FileUse.path).where(changed).order_by(FileUse.session_id, FileUse.seq).scalars()
    return _commonest([*(re.split(r"[/\\]", path)[-1] for path in paths), *found])


def _error_words(error: str) -> list[str]:
    # A path in an error would give the names of its folders.
    said = words(re.sub(r"\S*[/\\]\S*", " ", error))
    return [word for word in dict.fromkeys(said) if len(word) > 3 and word.isalpha() and word not in COMMON]


def _commonest(found: Iterable[str]) -> list[str]:
    """Of equally frequent ones, those met first."""
    return [anchor for anchor, _ in Counter(found).most_common() if words(anchor)][:MOST]
