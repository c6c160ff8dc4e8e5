"""The views of retros that need more than the stores. The lists are in `models.views.retro`."""

from typing import Annotated, Literal

from models import formats
from models.history import Alternative
from models.improve import Proposal
from models.lookup import find_session
from models.retros import FIELDS, Retro
from models.settings import Settings
from models.views.registry import Column, Help, Link, Result, view
from models.views.retro import cited_retros
from models.views.scope import Scope

EVERY = 1_000_000


@view(
    "retro show",
    "One session's retro and its earlier versions; without one, the draft that ax would save.",
    [
        Column("version", "int"),
        Column("at", "time", "Saved"),
        Column("source", title="Written by"),
        Column("current", "bool"),
        Column("model"),
        Column("run", "int"),
        *(Column(name, shown=name == "tried") for name in FIELDS),
    ],
)
def show(
    settings: Settings,
    id: Annotated[str, Help("A session's id, or the start of it.", positional=True)],
    digest: Annotated[bool, Help("Give the redacted digest that a model would be shown.")] = False,
) -> Result:
    from ax_tui.retros import heuristic
    from ax_tui.retros.digest import digest as digest_of

    session = find_session(id)
    if digest:
        text = digest_of(settings, session)
        return Result(extra={"session": session.native_id, "digest": text}, summary=text.split("\n"))
    retro: Retro | None = Retro.get_or_none(Retro.session_id == session.id)
    fields = {name: getattr(retro, name) for name in FIELDS} if retro else heuristic.draft(session)
    about = (Alternative.kind == "retro") & (Alternative.item == str(session.id))
    rows = [
        {
            **{name: version.data.get(name) for name in (*FIELDS, "source")},
            "version": version.rank,
            "at": version.at,
            "model": version.model,
            "run": version.run_id,
            "current": retro is not None and version.id == retro.alternative_id,
        }
        for version in Alternative.select().where(about).order_by(Alternative.rank.desc())
    ]
    name = formats.short_id(session.native_id)
    title = f"Retro {retro.id} of {name} ({retro.source})" if retro else f"{name} has no retro. A draft:"
    whole = {"session": session.native_id, "id": retro and retro.id, "source": retro and retro.source}
    return Result(rows, extra={**whole, "reviewed": bool(retro), **fields}, summary=[title, *told(fields)])


def told(fields: dict[str, str | None]) -> list[str]:
    """The four fields, each under its label."""
    return [
        f"{'' if place else name + ':':8}{line}"
        for name in FIELDS
        for place, line in enumerate((fields[name] or "-").split("\n"))
    ]


@view(
    "retro reflect",
    "The proposals that cite retros, the most frequent first.",
    [
        Column("id"),
        Column("form"),
        Column("status"),
        Column("frequency", "int"),
        Column("retros", "int"),
        Column("title"),
        Column("text", shown=False),
        Column("latest_at", "time", "Last seen", shown=False),
    ],
    empty="No proposal cites a retro. ax makes one when two retros report a failure, three times in all.",
    opens=lambda row: Link("improve show", {"id": row["id"]}),
    since="30",
)
def reflect(scope: Scope, status: Annotated[Literal["open", "all"], Help("Which ones.")] = "open") -> Result:
    from ax_tui.views.improve import listed

    cited = {
        proposal.id: cited_retros(proposal) for proposal in Proposal.select(Proposal.id, Proposal.evidence)
    }
    # A retro written today may be of an old session, so the period goes by the retros too.
    fresh = {str(id) for id in Retro.select(Retro.id).where(scope.times(Retro.updated_at)).scalars()}
    return Result(
        [
            {**row, "retros": len(retros)}
            for row in listed(Scope(None, scope.project, scope.source), status, limit=EVERY).rows
            if (retros := cited.get(row["id"]))
            and (row["latest_at"] >= (scope.since or 0) or any(retro["ref"] in fresh for retro in retros))
        ]
    )


@view(
    "retro meta",
    "Recent retros with their patterns, the current skills, proposals and experiments, and questions to ask.",
    since="30",
)
def meta(
    settings: Settings,
    scope: Scope,
    limit_retros: Annotated[int, Help("The most retros to give.", least=1, most=EVERY)] = 50,
) -> Result:
    from ax_tui.retros.meta import snapshot

    return Result(extra=snapshot(settings, scope, limit_retros))
