"""`ax report disk`."""

from typing import Annotated, Any, Literal, get_args

from peewee import SQL, fn

from models.calls import FileWrite
from models.evidence import Session
from models.views import call_parts as parts
from models.views.registry import Column, Help, Link, Result, Row, view
from models.views.scope import Scope

Group = Literal["path", "repo", "agent", "tool", "session"]
Order = Literal["wasted_bytes", "unchanged", "bytes_written", "writes", "rewrites"]

COLUMNS = [
    Column("writes", "int"),
    Column("files", "int"),
    Column("rewrites", "int"),
    Column("unchanged", "int"),
    Column("sized_writes", "int", shown=False),
    Column("bytes_written", "bytes", "Written"),
    Column("wasted_bytes", "bytes", "Wasted"),
    Column("sessions", "int"),
]


def _opens(row: Row) -> Link:
    name = next(name for name in get_args(Group) if name in row)
    return Link("calls", {name: row[name], "writes": True, "order": "at"})


@view(
    "report disk",
    "Which files get written again and again, and how many writes left a file as it was.",
    [Column("path"), *COLUMNS],
    empty="No write matches. Edits and commands that write fill this. Drop a filter or widen --since.",
    theme="Calls",
    opens=_opens,
)
def disk(
    scope: Scope,
    group_by: Annotated[Group, Help("What a row is.")] = "path",
    order: Annotated[Order, Help("What to sort by.")] = "wasted_bytes",
    min_count: Annotated[int, Help("The fewest writes in a row of the table.", least=1)] = 1,
    tool: parts.Tool = None,
    session: parts.SessionId = None,
    path: parts.FilePath = None,
    limit: parts.Rows = 200,
) -> Result:
    write = FileWrite
    of_session = {"repo": Session.project, "agent": Session.harness, "session": Session.native_id}
    key: Any = of_session[group_by] if group_by in of_session else getattr(write, group_by)
    files = fn.count(write.path.distinct())
    query = write.select(
        key.alias(group_by),
        fn.count().alias("writes"),
        files.alias("files"),
        (fn.count() - files).alias("rewrites"),
        fn.count().filter(write.unchanged).alias("unchanged"),
        fn.count(write.size).alias("sized_writes"),
        fn.sum(write.size).alias("bytes_written"),
        fn.coalesce(fn.sum(write.size).filter(write.unchanged), 0).alias("wasted_bytes"),
        fn.count(write.session_id.distinct()).alias("sessions"),
    ).where(
        scope.rows(write.session_id, write.at),
        ~write.deleted,
        parts.matching(write.tool, tool),
        parts.in_session(write.session_id, session),
        parts.at_path(write.path, path),
    )
    if group_by in of_session:
        query = query.join(Session, on=Session.id == write.session_id)
    query = query.group_by(key).having(fn.count() >= min_count)
    columns = [Column(group_by, "id" if group_by == "session" else "text")]
    columns += [
        column._replace(shown=False) if (column.key, group_by) == ("files", "path") else column
        for column in COLUMNS
    ]
    result = Result.page(query.order_by(SQL(order).desc(), SQL("writes").desc(), key), limit, columns=columns)
    if any(row["sized_writes"] < row["writes"] for row in result.rows):
        result.notes = [
            "Bytes count only writes of a whole file; an edit or a shell command has no known size."
        ]
    return result
