"""Which prompts are not worth a search."""

import re
from binascii import crc32
from collections.abc import Sequence

from ax_tui.cards import text

SHORTEST = 12
LONG_BYTES = 4000
HEAD, TAIL = 800, 400
REPEATED = 0.6
KEPT_BYTES = 4096

_ACKS = (
    "y,yes,yep,yeah,no,nope,ok,okay,sure,fine,good,great,perfect,done,next,continue,proceed,go,go on,"
    "go ahead,go for it,do it,keep going,carry on,try again,thanks,thank you,thank you very much,"
    "thanks a lot,lgtm,looks good,looks good to me,sounds good,that works,makes sense,approved,ship it,"
    "please,si,vale,gracias,continua,oui,merci,d accord,ja,danke,weiter,sim,obrigado,да,спасибо,продолжай,"
    "好的,继续,谢谢,はい,続けて,ありがとう"
)
# Claude Code sends these as prompts, though no one typed them.
_AUTOMATIC = ("<task-notification>", "<system-reminder>", "<teammate-message", "<local-command-")
_LOG_LINE = (
    r"\s*(?:at \S|File \"|Traceback|Caused by|#\d+ |E {3}|\^+\s*$|\[[^\]]{1,40}\]|\{\")"
    r"|.{0,40}(?:\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d|\b(?:ERR|ERROR|WARN|WARNING|INFO|DEBUG|TRACE|FATAL|FAIL"
    r"|FAILED|PASS|PASSED)\b|(?:[Ee]rror|[Ww]arning|Exception)[:\[])|.{0,200}\.\w{1,4}[:(]\d+"
)


def skip_reason(prompt: str, previous: str = "", extra_acks: Sequence[str] = ()) -> str | None:
    """`previous` is the `fingerprint` of the session's last prompt."""
    prompt = prompt.strip()
    if prompt.startswith(_AUTOMATIC):
        return "automatic"
    if prompt.startswith("/"):
        return "slash"
    if len(prompt) < 200 and _is_ack(prompt, extra_acks):
        return "ack"
    if text.width(prompt[:SHORTEST]) < SHORTEST:
        return "short"
    if _is_long(prompt) and "?" not in searched(prompt).replace("？", "?") and _is_log(prompt):
        return "paste"
    return "novelty" if text.jaccard(fingerprint(prompt).split(), previous.split()) > REPEATED else None


def searched(prompt: str) -> str:
    """Of a long prompt, the two ends: that is where people put their own words."""
    return f"{prompt[:HEAD]}\n{prompt[HEAD:][-TAIL:]}" if _is_long(prompt) else prompt


def fingerprint(prompt: str) -> str:
    """Its terms as checksums, so that nothing typed is stored."""
    sums = (f"{crc32(term.encode()):08x}" for term in text.terms(searched(prompt.strip())))
    return " ".join(sums)[:KEPT_BYTES]


def _is_long(prompt: str) -> bool:
    return len(prompt.encode(errors="replace")) > LONG_BYTES


def _is_ack(prompt: str, extra: Sequence[str]) -> bool:
    """One acknowledgement, or several in a row: "ok, thanks, go ahead"."""
    said = text.words(prompt)
    usual = [ack for ack in _ACKS.split(",") if ack.isascii() or not prompt.isascii()]
    acks = [text.words(ack) for ack in (*usual, *extra)]
    reached = {0}
    for place in range(len(said)):
        if place in reached:
            reached |= {place + len(ack) for ack in acks if said[place : place + len(ack)] == ack}
    return bool(said) and len(said) in reached


def _is_log(prompt: str) -> bool:
    lines = [line for line in prompt.splitlines() if line.strip()]
    sample = lines[:: len(lines) // 200 + 1]
    return len(lines) >= 5 and sum(bool(re.match(_LOG_LINE, line)) for line in sample) > 0.6 * len(sample)
