"""The views of `ax cards`. None of them logs an injection or moves a counter."""

import time
from collections.abc import Mapping
from typing import Annotated, Literal

from ax_tui.cards import figures, gate, index, packer, scopes, store
from models import formats
from models.errors import UsageError
from models.settings import Settings
from models.views.registry import Column, Help, Link, NoLimit, Result, view

CardType = Literal["rule", "lesson", "style", "pattern", "skill", "agent"]
Status = Literal["confirmed", "candidate", "retired"]

COLUMNS = [
    Column("short_id", title="Id"),
    Column("title"),
    Column("type"),
    Column("scope", "list"),
    Column("status"),
    Column("bucket"),
    Column("injections", "int"),
    Column("tokens", "tokens"),
    Column("id", title="Card", shown=False),
    Column("summary", shown=False),
    Column("body_tokens", "tokens", shown=False),
    Column("last_injected", "time", shown=False),
    *(Column(name, "float", shown=False) for name in ("expanded", "referenced", "downvoted", "utility")),
    Column("pull_rate", "rate", shown=False),
    Column("observations", "int", shown=False),
    Column("baseline", "bool", shown=False),
    *(Column(name, shown=False) for name in ("key", "provenance", "path")),
]


@view(
    "cards list",
    "Every knowledge card, with whether it helps and its injections and tokens of the last 7 days.",
    COLUMNS,
    empty="No cards match. A card is a Markdown file in ~/.ax/cards, with a `title:` in its frontmatter.",
    opens=lambda row: Link("cards injections", {"id": row["id"]}),
)
def list_cards(
    settings: Settings,
    type: Annotated[CardType | None, Help("Only this type.")] = None,
    scope_: Annotated[str | None, Help("Only this scope (repo:shop), or this kind of scope (repo).")] = None,
    status: Annotated[Status | None, Help("Only this status.")] = None,
    limit: NoLimit = None,
) -> Result:
    with index.opened(settings) as db:
        rows = [row for row in figures.card_rows(db) if type in (None, row["type"])]
        rows = [row for row in rows if status in (None, row["status"])]
        if scope_:
            from ax_tui.cards.files import BadCard, scope

            try:
                wanted = scope_.lower() if scope_.lower() in scopes.RANKS else scope(scope_, settings.home)
            except BadCard as error:
                raise UsageError(f"--scope: {error}.") from None
            rows = [r for r in rows if any(wanted in (own, own.partition(":")[0]) for own in r["scope"])]
        # Those that wait for a review first, then the dearest.
        rows.sort(key=lambda row: (row["status"] != "candidate", row["status"] == "retired", -row["tokens"]))
        return Result.cut(rows, limit, notes=index.problems(db))


@view("cards show", "One knowledge card in full, with its feedback counters.")
def show(
    settings: Settings, id: Annotated[str, Help("The card's id or short id.", positional=True)]
) -> Result:
    from ax_tui.cards.actions import attachments

    with index.opened(settings) as db:
        card = index.find(db, id)
        (row,) = figures.card_rows(db, card["id"])
    data = Result([row], columns=COLUMNS).data()["rows"][0] | {"body": row["_body"]}
    data["attachments"] = attachments(card)
    facts = [
        f"{column.heading + ':':15}{formats.cell(column.kind, row[column.key])}"
        for column in COLUMNS
        if row[column.key] not in (None, "") and column.key != "title"
    ]
    facts += [f"{'Attachment:':15}{path}" for path in data["attachments"]]
    return Result(extra=data, summary=[row["title"], "", *facts, "", *row["_body"].split("\n")])


@view(
    "cards injections",
    "Each time in the last 7 days that a card was sent to an agent, newest first.",
    [
        Column("at", "time", "Time"),
        Column("card"),
        Column("event"),
        Column("level"),
        Column("tokens", "tokens"),
        Column("harness"),
        Column("session", "id"),
        Column("cwd", title="Folder"),
        Column("prompt_hash", shown=False),
    ],
    empty="No card was sent in the last 7 days. `ax cards install` adds the hooks that send them.",
    opens=lambda row: Link("transcript", {"id": row["session"]}),
)
def injections(
    settings: Settings,
    id: Annotated[str | None, Help("Only this card.", positional=True)] = None,
    limit: NoLimit = None,
) -> Result:
    with index.opened(settings) as db:
        sql = "SELECT * FROM injection WHERE at >= ? AND card = ifnull(?, card) ORDER BY rowid DESC"
        log = db.execute(sql, [figures.window_start(), index.find(db, id)["id"] if id else None])
        return Result.cut((dict(row) | {"level": packer.LEVELS[row["level"]]} for row in log), limit)


@view(
    "cards query",
    "What the card hook would send for a prompt, and why: the gate, the scores and the packed text.",
    [
        Column("short_id", title="Id"),
        Column("title"),
        Column("score", title="Score"),
        Column("pinned", "bool"),
        Column("bm25_rank", "int", "BM25 rank"),
        Column("matched", "list"),
        Column("cosine", "float"),
        Column("utility", "float"),
        Column("level", title="Sent as"),
        Column("id", shown=False),
    ],
    empty="No card is relevant.",
)
def query(
    settings: Settings,
    text: Annotated[list[str], Help("The prompt.", positional=True)],
    dir: Annotated[str | None, Help("The folder that the agent is in. Default: this one.")] = None,
    timing: Annotated[bool, Help("Show how long each step took.")] = False,
) -> Result:
    from ax_tui.cards.actions import search

    prompt, folder = " ".join(text).encode(errors="replace").decode(), settings.path(dir or ".")
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    with index.opened(settings) as db:
        config, marks = store.config(db), [time.perf_counter()]
        reason = gate.skip_reason(prompt, extra_acks=config.extra_acks)
        marks.append(time.perf_counter())
        remote = bool(config.embedding_url)
        hits, notes = ([], []) if reason else search(db, gate.searched(prompt), folder, by_meaning=remote)
        marks.append(time.perf_counter())
        packed = packer.pack(hits, config.push_budget, {}, config.pointer_lines)
        marks.append(time.perf_counter())
        notes += index.problems(db)
    levels = {piece.card: packer.LEVELS[piece.level] for piece in packed.pieces}
    rows = [
        {name: hit.card[name] for name in ("id", "short_id", "title")}
        | {name: getattr(hit, name) for name in ("pinned", "bm25_rank", "matched", "cosine", "utility")}
        | {"score": round(hit.score, 4), "level": levels.get(hit.id)}
        for hit in hits
    ]
    here = [scope for scope in scopes.here(str(folder)) if not scope.startswith("dir:")]
    here.append(scopes.of_folder(str(folder)))
    summary = [f"Gate: {f'skipped ({reason})' if reason else 'passed'}", f"Scopes: {', '.join(here)}"]
    extra: dict[str, object] = {"skipped": reason, "scopes": here, "packed": packed.text}
    if timing:
        steps = zip(("gate", "search", "pack"), marks, marks[1:], strict=False)
        extra["timing_ms"] = took = {step: round((end - start) * 1000, 2) for step, start, end in steps}
        summary.append(f"Milliseconds: {_counts(took)}")
    if not reason:
        summary += ["", *packed.text.split("\n")] if packed.text else ["Nothing would be sent."]
    if config.embedding_model and not remote:
        notes.append("As in the hook, the local model was not asked: it takes too long to load.")
    return Result(rows, extra=extra, summary=summary, notes=notes)


@view(
    "cards stats",
    "What cards cost and saved in the last 7 days: injections, tokens, skipped prompts, stale cards.",
    [Column("event"), Column("level"), Column("injections", "int"), Column("tokens", "tokens")],
)
def stats(settings: Settings) -> Result:
    with index.opened(settings) as db:
        totals, notes = figures.totals(db), index.problems(db)
    stale, most = totals["stale"], figures.MOST_NAMED
    lines = {
        "Cards": _counts(totals["cards_by_status"]),
        "Types": _counts(totals["cards_by_type"]),
        "Buckets": _counts(totals["buckets"]),
        "Skipped": _counts(totals["skips"]),
        "Tokens by day": _counts(totals["tokens_by_day"]),
        "Most pulled": _counts(totals["top_pulled"]),
        "Never sent": ", ".join(stale[:most]) + (f" and {len(stale) - most:,} more" if stale[most:] else ""),
    }
    summary = [
        f"In the last {totals['days']} days: {formats.count(totals['injections'], 'injection')} of "
        f"{formats.count(totals['tokens'], 'token')} in {formats.count(totals['sessions'], 'session')}.",
        f"Upper bound on the saving, against every card in every session: "
        f"{formats.count(totals['saving_upper_bound'], 'token')}.",
        "",
        *(f"{label + ':':15}{value or 'none'}" for label, value in lines.items()),
    ]
    return Result(totals.pop("rows"), extra=totals, summary=summary, notes=notes)


def _counts(counts: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {number:,}" for name, number in counts.items())
