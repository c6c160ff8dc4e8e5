"""How a session reads in the list and in its preview."""

from collections.abc import Sequence

from textual.content import Content

from models import formats, search
from models.evidence import Call, Session
from models.views.browse import LISTED, Details, Listed
from widgets.styled import (
    ACCENT,
    BAD,
    GOOD,
    MUTED,
    PRIMARY,
    WARNING,
    Text,
    fitted,
    heading,
    joined,
    labelled,
    marked,
    plain,
)

WIDEST_BAR = 3
BLOCKS = " ▁▂▃▄▅▆▇█"
PROMPT_CHARACTERS = 200


def one_line(text: str | None, most: int = 300) -> str:
    return " ".join((text or "")[:most].split())


def title(session: Session) -> str:
    return one_line(session.title) or session.agent or f"Session {formats.short_id(session.native_id)}"


def span(session: Session) -> str | None:
    if session.started_at is None or session.ended_at is None:
        return None
    return formats.duration(session.ended_at - session.started_at)


def cost(session: Session) -> str:
    """With its subagents. A `+` says that some of its own tokens have no price."""
    partial = session.unpriced_tokens and session.total_usd is not None
    return formats.usd(session.total_usd) + ("+" if partial else "")


def short_path(path: str, folder: str | None) -> str:
    for slash in "/\\":
        if folder and path.startswith(folder + slash):
            return path[len(folder) + 1 :]
    return path


def cells(row: Listed, depth: int, unfolded: bool, searched: str) -> list[Text]:
    """In the order of the list's columns, and then the line that a search adds."""
    session = row.session
    pattern = search.pattern(search.terms(searched)) if searched else None
    if depth:
        sign = plain("  " * (depth - 1) + "└ ", ACCENT)
    elif session.subagents and not searched:
        sign = plain(f"{'▾' if unfolded else '▸'}{session.subagents} ", ACCENT)
    else:
        sign = plain("subagent: " if session.parent_id else "", MUTED)
    found = row.snippet or one_line(session.first_prompt)
    if row.turn and row.turn.session_id != session.id:
        found = f"subagent: {found}"
    return [
        plain("● now", GOOD) if row.running else plain(formats.ago(session.ended_at), MUTED),
        plain(session.agent or "subagent", MUTED) if depth else marked(session.project or "-", pattern),
        sign + marked(plain(title(session), MUTED if session.parent_id and not depth else ""), pattern),
        plain(session.harness, MUTED),
        f"{session.prompts:,}",
        f"{session.tool_calls:,}",
        plain(f"{session.tool_errors:,}", BAD) if session.tool_errors else plain("0", MUTED),
        plain(cost(session), MUTED if session.total_usd is None else ""),
        marked(plain(found, MUTED), pattern),
    ]


def preview(details: Details, width: int) -> list[Text | None]:
    session = details.session
    lines: list[Text | None] = [_facts(details, width), *_cost(session)]
    if contexts := details.contexts:
        note = f"peak {formats.short(max(contexts))} · last {formats.short(contexts[-1])} tokens"
        lines += [
            heading("Context per request"),
            plain(sparkline(contexts, width), PRIMARY),
            plain(note, MUTED),
        ]
    if prompt := one_line(session.first_prompt, 2 * PROMPT_CHARACTERS):
        lines += [heading("First prompt"), plain(prompt).truncate(PROMPT_CHARACTERS, ellipsis=True)]
    if details.failures:
        lines.append(heading("Failures", "the latest" if len(details.failures) == LISTED else ""))
        lines += [_failure(call, session.cwd, width) for call in details.failures]
    if details.files:
        lines.append(heading("Files changed", f"{len(details.files):,}"))
        lines += _first([_file(*file, session.cwd, width) for file in details.files[:LISTED]], details.files)
    if details.commits:
        lines.append(heading("Commits", f"{len(details.commits):,}"))
        commits = (
            plain(sha[:7], WARNING) + plain(f" {subject}") for sha, subject in details.commits[:LISTED]
        )
        lines += _first([fitted(commit, width) for commit in commits], details.commits)
    return lines


def sparkline(values: Sequence[int], width: int, height: int = 3) -> str:
    """From zero to the peak; where values must share a cell, it shows their largest."""
    cells, peak = min(max(width, 1), len(values)), max(values)
    tops = (max(values[n * len(values) // cells : (n + 1) * len(values) // cells]) for n in range(cells))
    eighths = [max(1, round(top / peak * 8 * height)) for top in tops]
    repeat = min(width // cells, WIDEST_BAR)
    rows = range(height - 1, -1, -1)
    return "\n".join("".join(BLOCKS[max(0, min(n - 8 * row, 8))] * repeat for n in eighths) for row in rows)


def _facts(details: Details, width: int) -> Content:
    session, count = details.session, formats.count
    errors = plain(formats.count(session.tool_errors, "error"), BAD) if session.tool_errors else None
    pairs: list[tuple[str, Text | None]] = [
        ("State", plain("● running", GOOD) if details.running else None),
        ("Started", joined([formats.moment(session.started_at), span(session)])),
        ("Project", joined([session.project, session.branch])),
        ("Agent", joined([session.harness, session.agent, session.model])),
        ("Parent" if session.parent_id else "Fork of", title(details.parent) if details.parent else None),
        ("Work", joined([count(session.prompts, "prompt"), count(session.tool_calls, "call"), errors])),
        (
            "Also",
            joined(
                count(n, noun)
                for n, noun in ((session.subagents, "subagent"), (session.compactions, "compaction"))
                if n
            ),
        ),
        ("Id", formats.short_id(session.native_id)),
    ]
    return labelled(
        (label, value and plain(value).truncate(width - 9, ellipsis=True)) for label, value in pairs
    )


def _cost(session: Session) -> list[Text | None]:
    short = formats.short
    lines: list[Text | None] = [heading("Cost") + plain(f"  {cost(session)}", "bold")]
    if session.subagents and session.total_usd is not None:
        below = session.total_usd - (session.usd or 0)
        lines.append(f"{formats.usd(session.usd)} its own · {formats.usd(max(below, 0))} subagents")
    if session.input is not None:
        lines.append(plain(f"{short(session.input)} in · {short(session.output)} out", MUTED))
        lines.append(
            plain(f"{short(session.cache_read)} cache read · {short(session.cache_write)} written", MUTED)
        )
    if session.unpriced_tokens:
        lines.append(plain(f"! {short(session.unpriced_tokens)} tokens have no price", WARNING))
    if session.estimated_tokens:
        lines.append(plain(f"~ {short(session.estimated_tokens)} tokens, estimated from text size", WARNING))
    return lines


def _failure(call: Call, cwd: str | None, width: int) -> Content:
    what = call.command or f"{call.tool} {short_path(call.target or '', cwd)}"
    return fitted(plain("✗ " if call.status == "error" else "⊘ ", BAD) + plain(one_line(what)), width)


def _file(path: str, added: int | None, removed: int | None, cwd: str | None, width: int) -> Content:
    change = joined(
        [plain(f"+{added:,}", GOOD) if added else None, plain(f"-{removed:,}", BAD) if removed else None], " "
    )
    room, name = max(width - change.cell_length - 1, 4), short_path(path, cwd)
    return fitted(name if len(name) <= room else "…" + name[1 - room :], room) + " " + change


def _first(shown: list[Content], whole: Sequence[object]) -> list[Content]:
    left = len(whole) - len(shown)
    return [*shown, plain(f"and {left:,} more", MUTED)] if left else shown
