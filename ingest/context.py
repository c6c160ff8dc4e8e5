"""What a stage is given to work with."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from peewee import Model

from ingest.pool import Pool
from ingest.report import Report
from models.evidence import Mark, Session
from models.settings import Settings
from models.store import among, evidence, insert_rows

# A table and some of its tuples, in the order of its fields without an AutoField. A table may come again.
Derived = Iterator[tuple[type[Model], Sequence[Sequence[Any]]]]
Compute = Callable[[Settings, list[int]], Derived]

CLOCK = "revision"  # the mark that holds the store's own revision
MOST_PER_TASK = 400  # sessions
LEAST_PER_TASK = 40
WORTH_A_POOL = 600
ROWS_PER_PACK = 50


class Cancelled(BaseException):
    """The user is leaving. What has been committed stays, and the next run goes on from there."""


class Progress(NamedTuple):
    stage: str
    done: int
    total: int


@dataclass(frozen=True)
class Options:
    since: int | None = None
    stages: frozenset[str] | None = None  # None: all
    derive_only: bool = False
    reset: bool = False
    here: tuple[str, ...] = ()  # only sessions that ran in these folders
    paths: frozenset[str] | None = None  # only the sources that changes to these paths concern
    retry: bool = True  # False: a source that keeps failing waits for its turn


@dataclass
class Context:
    settings: Settings
    options: Options
    pool: Pool
    show: Callable[[Progress], None]
    stopping: Callable[[], bool]
    report: Report
    stage: str = ""
    seen: int = 0  # the revision at this stage's last run; 0 when it must start over

    def progress(self, done: int, total: int) -> None:
        """Call it between transactions: it is also where a run stops."""
        self.show(Progress(self.stage, done, total))
        if self.stopping():
            raise Cancelled

    def warn(self, message: str) -> None:
        if message not in self.report.warnings:
            self.report.warnings.append(message)

    def changed_sessions(self) -> list[int]:
        query = Session.select(Session.id).where(Session.revision > self.seen)
        return [id for (id,) in evidence.execute(query.order_by(Session.revision))]

    def derive(
        self,
        compute: Compute,
        tables: Sequence[type[Model]],
        sessions: list[int] | None = None,
    ) -> int:
        """Replace the changed sessions' rows in `tables` with what `compute` makes of them.

        For a backlog it runs in the pool, so it must be a module's function that only reads the store.
        """
        from msgspec.msgpack import decode

        ids = self.changed_sessions() if sessions is None else sessions
        done = 0
        work = partial(_packed, compute, self.settings, tables)
        for task, made in self.pool.map(work, _tasks(ids), worth_it=len(ids) > WORTH_A_POOL):
            rows = (chain.from_iterable(map(decode, packs)) for packs in made)
            with evidence.atomic("IMMEDIATE"):
                replace_derived(tables, task, zip(tables, rows, strict=True))
            done += len(task)
            self.progress(done, len(ids))
        return done


def replace_derived(
    tables: Sequence[type[Model]],
    sessions: list[int],
    made: Iterable[tuple[type[Model], Iterable[Sequence[Any]]]],
) -> None:
    """Put these rows in place of the sessions' rows in `tables`, inside the caller's transaction."""
    for table in tables:
        table.delete().where(among(table._meta.fields["session_id"], sessions)).execute()
    for table, rows in made:
        insert_rows(table, [f.column_name for f in table._meta.sorted_fields if not f.auto_increment], rows)


def _tasks(sessions: list[int]) -> Iterator[list[int]]:
    """They shrink towards the end, so that the pool's processes finish together."""
    start = 0
    while start < len(sessions):
        size = min(MOST_PER_TASK, max(LEAST_PER_TASK, (len(sessions) - start) // 4))
        yield sessions[start : start + size]
        start += size


def _packed(
    compute: Compute, settings: Settings, tables: Sequence[type[Model]], sessions: list[int]
) -> list[list[bytes]]:
    """As msgpack, which crosses between processes four times as fast as a pickle.

    The packs are small, so that rows are still in the processor's cache when they are packed or stored.
    """
    from msgspec.msgpack import encode

    packs: dict[type[Model], list[bytes]] = {table: [] for table in tables}
    for table, rows in compute(settings, sessions):
        packs[table] += (encode(rows[at : at + ROWS_PER_PACK]) for at in range(0, len(rows), ROWS_PER_PACK))
    return list(packs.values())


def revision() -> int:
    return Mark.select(Mark.revision).where(Mark.name == CLOCK).scalar() or 0


def touch(sessions: Iterable[int] = ()) -> int:
    """Say, inside the transaction, that evidence changed: derived stages then run, over those sessions."""
    sql = "INSERT INTO mark VALUES (?, '', 1) ON CONFLICT DO UPDATE SET revision = revision + 1"
    evidence.execute_sql(sql, [CLOCK])
    now = revision()
    if ids := list(sessions):
        Session.update(revision=now).where(among(Session.id, ids)).execute()
    return now
