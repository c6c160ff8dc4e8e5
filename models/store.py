"""The two big stores. Each thread gets its own connection on first use.

They use APSW, which moves rows a third faster than `sqlite3` and brings its own SQLite. Two copies of SQLite
in one process cancel each other's file locks, so `sqlite3` must never open a store that is open here.
"""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar
from urllib.parse import unquote

import apsw
from peewee import SQL, Field, Model, ModelSelect, SqliteDatabase
from playhouse.apsw_ext import APSWDatabase

from models.migrate import migrate

WAIT_SECONDS = 20
CHECKPOINT_PAGES = 3_000
# APSW's most. It compiles a statement again once this many have run since, counting each inserted row.
STATEMENTS = 512

# Counting its memory costs SQLite a lock at every allocation.
apsw.shutdown()
apsw.config(apsw.SQLITE_CONFIG_MEMSTATUS, False)
apsw.initialize()


class _Ledger(APSWDatabase):  # type: ignore[misc]
    def _add_conn_hooks(self, conn: apsw.Connection) -> None:
        super()._add_conn_hooks(conn)
        # Read-only, so that a decision neither waits for an ingest nor holds one up.
        conn.execute("ATTACH ? AS evidence", (f"{evidence.database}?mode=ro",))


evidence: SqliteDatabase = APSWDatabase(None)
ledger: SqliteDatabase = _Ledger(None)


if TYPE_CHECKING:
    M = TypeVar("M", bound=Model)

    # Peewee's stubs say that tuples and dicts are models, and leave `replace` untyped.
    class _Select(ModelSelect[M]):
        def select(self, *fields: Any) -> Self: ...
        def tuples(self, as_tuple: bool = True) -> Any: ...
        def dicts(self, as_dict: bool = True) -> Any: ...
        def namedtuples(self, as_namedtuple: bool = True) -> Any: ...

    class _Model(Model):
        @classmethod
        def select(cls, *fields: Any) -> _Select[Self]: ...
        @classmethod
        def replace(cls, data: Any = None, /, **insert: Any) -> Any: ...
else:
    _Model = Model


class EvidenceModel(_Model):
    """What agents did. Only ingest writes it."""

    class Meta:
        database = evidence
        legacy_table_names = False


class LedgerModel(_Model):
    """What people decided and ax did. A query from one of these may join evidence tables."""

    class Meta:
        database = ledger
        legacy_table_names = False


def open_stores(data_dir: Path) -> None:
    """Create or upgrade the stores, and point the models at them."""
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    close_stores()  # migrations use `sqlite3`, as the cards' store does
    for name in ("evidence", "ledger"):
        migrate(data_dir / f"{name}.db", Path(__file__).parent / "migrations" / name)
    use_stores(data_dir)


def use_stores(data_dir: Path, cache_kib: int = 32_000) -> None:
    """Point the models at stores that are already up to date."""
    for database, name, pragmas in (
        (
            evidence,
            "evidence.db",
            {
                "synchronous": "normal",
                "cache_size": -cache_kib,
                "wal_autocheckpoint": CHECKPOINT_PAGES,
                "journal_size_limit": 1 << 26,
            },
        ),
        (ledger, "ledger.db", {"synchronous": "full", "foreign_keys": 1}),
    ):
        # Always on, or text that is forgotten one day could outlast it in a page that was freed before.
        pragmas["secure_delete"] = "on"
        database.init(
            (data_dir / name).absolute().as_uri(),
            pragmas=pragmas,
            timeout=WAIT_SECONDS,
            statementcachesize=STATEMENTS,
            flags=apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE | apsw.SQLITE_OPEN_URI,
        )


def put_off_checkpoints(wanted: bool) -> None:
    """Let the evidence store's log grow longer before a commit copies it into the store."""
    evidence.connection().wal_autocheckpoint(CHECKPOINT_PAGES * (3 if wanted else 1))


def close_stores() -> None:
    """Close this thread's connections."""
    for store in (ledger, evidence):
        if not store.is_closed():
            store.close()


def insert_rows(
    model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]], *, unless: str = ""
) -> int:
    """Insert plain tuples: seven times as fast as `insert_many`. Returns how many went in.

    `unless` names a unique column: a row whose value in it is already stored is left out.
    """
    sql = _insert_sql(model, tuple(columns), unless)
    connection: apsw.Connection = model._meta.database.connection()
    before = connection.total_changes()
    connection.executemany(sql, rows)
    return connection.total_changes() - before


@cache
def _insert_sql(model: type[Model], columns: tuple[str, ...], unless: str) -> str:
    table, marks = model._meta.table_name, ",".join("?" * len(columns))
    conflict = f' ON CONFLICT ("{unless}") DO NOTHING' if unless else ""
    # APSW looks a statement up by its text for each row, so the names are left out where they can be.
    if [column.name for column in model._meta.database.get_columns(table)] == ["id", *columns]:
        return f'INSERT INTO "{table}" VALUES (NULL,{marks}){conflict}'
    names = ",".join(f'"{column}"' for column in columns)
    return f'INSERT INTO "{table}" ({names}) VALUES ({marks}){conflict}'


def among(field: Field, values: Iterable[int | str]) -> Any:
    """`field IN values`, for any number of them."""
    return field.in_(SQL("(SELECT value FROM json_each(?))", [json.dumps(list(values))]))


_NO_ROOM = "Check that the disk has room and the folder is writable; what was stored is intact."
_DAMAGED = "A store is damaged, and ax has left it as it is; `ax doctor` says which."
_FAULTS = {
    **dict.fromkeys((apsw.SQLITE_FULL, apsw.SQLITE_IOERR), _NO_ROOM),
    **dict.fromkeys((apsw.SQLITE_READONLY, apsw.SQLITE_CANTOPEN), _NO_ROOM),
    **dict.fromkeys((apsw.SQLITE_CORRUPT, apsw.SQLITE_NOTADB), _DAMAGED),
    apsw.SQLITE_BUSY: "Another program is holding a store; try again.",
}


def fault(error: BaseException | None) -> str | None:
    """What to tell the user, if the error comes from the disk or a store's file and not from a bug."""
    message = None
    # The first error counts: on a full disk, the rollback that follows it fails too.
    while error:
        code = getattr(error, "result" if isinstance(error, apsw.Error) else "sqlite_errorcode", 0)
        if advice := _FAULTS.get(code & 0xFF):
            folder = Path(unquote(str(evidence.database).removeprefix("file://"))).parent
            message = f"Cannot use {folder}: {error}. {advice}"
        error = error.__context__
    return message
