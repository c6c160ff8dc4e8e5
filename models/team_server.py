"""A connection to the team's PostgreSQL that never waits longer than it was told to."""

import json
import os
import re
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

from peewee import PeeweeException, PostgresqlDatabase

from models import formats
from models.errors import AxError, UsageError
from models.team import TeamLink, active_link, waiting
from models.team_tables import FORMAT, Table

T = TypeVar("T")

PATIENCE = 30.0  # seconds for one step of what a person asked for
TO_CONNECT = 10.0
EXAMPLE = "postgresql://USER@HOST:5432/DATABASE"
_LOCK = 0x61785F7465616D  # any number that other programs are unlikely to use
# Wider than a URL's grammar, since a password is often pasted with its `/`, `#` or `@` unescaped.
_PASSWORD = re.compile(r"^(?:\w+://|(?!\w+://))[^:]*:.*@|(?:password|pwd|secret|_key)\s*=", re.I | re.S)


class TeamError(AxError):
    """The team store cannot be used just now."""


def refuse_password(text: str) -> None:
    if _PASSWORD.search(unquote(text)):
        raise UsageError(
            "That holds a password, which ax never stores. Leave it out, and set PGPASSWORD or use ~/.pgpass."
        )


def checked_url(text: str) -> str:
    """No message repeats the text: a mistyped URL may hold a password in any place."""
    refuse_password(text)
    psycopg = _driver()
    url = re.sub(r"^postgres(?:ql)?://", "postgresql://", text.strip(), flags=re.I)
    with suppress(psycopg.Error):
        parts = psycopg.conninfo.conninfo_to_dict(url)
        ports = re.fullmatch(r"[0-9,]*", parts.get("port", ""))
        if url.startswith("postgresql://") and parts.get("dbname") and ports:
            return url
    raise UsageError(f"That is not the URL of a PostgreSQL database. It should look like {EXAMPLE}.")


def _driver() -> Any:
    try:
        import psycopg
    except ImportError:
        raise TeamError(
            "The team store needs ax's `team` extra. Install ax again as `ax-tui[team]`, "
            "or with `pip install '.[team]'` from its source."
        ) from None
    return psycopg


class Server:
    def __init__(self, url: str, patience: float) -> None:
        self.url, self.patience = url, patience
        self._psycopg = _driver()
        self._db = PostgresqlDatabase(
            url,
            prefer_psycopg3=True,
            thread_safe=False,
            autoconnect=False,
            encoding="utf8",
            application_name="ax",
            connect_timeout=int(TO_CONNECT),
            prepare_threshold=None,  # a pooler may not keep prepared statements
        )
        self._socket: socket.socket | None = None
        self._closed = False
        self._stuck = False

    def connect(self) -> None:
        def connect() -> None:
            self._db.connect()
            self._socket = socket.socket(fileno=socket.dup(self._db.connection().fileno()))

        self._within(min(self.patience, TO_CONNECT), connect)

    def close(self) -> None:
        self._closed = True
        if self._stuck:
            # Wakes the thread that is still waiting, which then closes the rest.
            with suppress(OSError):
                if self._socket:
                    self._socket.shutdown(socket.SHUT_RDWR)
        else:
            self._release()

    def transaction(self, work: Callable[[], T]) -> T:
        """`work` runs on another thread, so it must not touch the local stores."""

        def atomically() -> T:
            with self._db.atomic():
                # A machine that falls asleep midway must not keep its locks.
                self._db.execute_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'")
                return work()

        return self._within(self.patience, atomically)

    def read(self, query: Any) -> list[Any]:
        """The rows, as tuples."""
        return self._within(self.patience, lambda: list(self._db.execute(query).fetchall()))

    def store_id(self) -> str | None:
        """None where the database has no team store yet."""
        return self._within(self.patience, self._store_id)

    def create(self) -> str:
        """Make the tables unless they are there, and return the store's id."""

        def create() -> str:
            self.take_turn()
            if found := self._store_id():
                return found
            if self._db.connection().info.parameter_status("server_encoding") != "UTF8":
                raise TeamError("The team store needs a database whose encoding is UTF8.")
            script = Path(__file__).parent / "migrations/team/001_team.sql"
            self._db.connection().execute(script.read_text(encoding="utf-8"))
            id = os.urandom(16).hex()
            self._db.execute_sql("INSERT INTO ax_store VALUES (%s, %s)", (id, FORMAT))
            return id

        return self.transaction(create)

    # These three are for the `work` of a transaction.

    def execute(self, query: Any) -> None:
        self._db.execute(query)

    def take_turn(self) -> None:
        """Wait for other machines' transactions that did the same."""
        self._db.execute_sql("SELECT pg_advisory_xact_lock(%s)", (_LOCK,))

    def insert(self, table: type[Table], rows: Sequence[dict[str, Any]], *, replace: str = "") -> None:
        """In order. A row that is already there stays, unless `replace` names the columns of its key."""
        if not rows:
            return
        name, columns = table._meta.table_name, [f'"{column}"' for column in rows[0]]
        listed = ", ".join(columns)
        updates = ", ".join(f'"{each}" = excluded."{each}"' for each in table._meta.columns)
        conflict = f"({replace}) DO UPDATE SET {updates}" if replace else "DO NOTHING"
        # One parameter for the lot: building a statement with thousands would take most of a sync.
        self._db.execute_sql(
            f"INSERT INTO {name} ({listed}) SELECT {listed} FROM json_populate_recordset(NULL::{name}, %s) "
            f"ON CONFLICT {conflict}",
            (json.dumps(rows),),
        )

    def _store_id(self) -> str | None:
        known = "SELECT 1 FROM pg_tables WHERE tablename = %s AND schemaname = ANY(current_schemas(false))"
        if not self._db.execute_sql(known, ("ax_store",)).fetchone():
            return None
        id, format = self._db.execute_sql("SELECT id, format FROM ax_store").fetchone() or (None, FORMAT)
        if format > FORMAT:
            raise TeamError(
                f"The team store is for a newer ax (format {format}; this one knows {FORMAT}). Upgrade ax."
            )
        return id

    def _within(self, seconds: float, work: Callable[[], T]) -> T:
        """The driver's own time limits cover neither a name lookup nor a server that has frozen."""
        result: Future[T] = Future()

        def run() -> None:
            try:
                result.set_result(work())
            except Exception as error:
                result.set_exception(error)
            if self._closed and self._stuck:
                self._release()

        self._stuck = True
        threading.Thread(target=run, name="team", daemon=True).start()
        try:
            error = result.exception(seconds)
        except TimeoutError:
            raise TeamError(f"The team store at {self.url} gave no answer within {seconds:g} s.") from None
        self._stuck = False
        if isinstance(error, PeeweeException | self._psycopg.Error | UnicodeError):
            raise TeamError(f"The team store at {self.url} cannot be used: {_cause(error)}.") from None
        return result.result()

    def _release(self) -> None:
        with suppress(PeeweeException):
            self._db.close()
        if self._socket:
            self._socket.close()


def _cause(error: BaseException) -> str:
    # A rollback on a dead connection fails too; the first error says why.
    while error.__context__ and not error.__suppress_context__:
        error = error.__context__
    line = str(error).strip().partition("\n")[0]
    cause = " ".join(line.rpartition(" failed: ")[2].removeprefix("FATAL:").split()).rstrip(".")
    return f"{cause}. Set PGPASSWORD, or use ~/.pgpass" if "password" in cause else cause


@contextmanager
def connected(url: str, patience: float = PATIENCE) -> Iterator[Server]:
    server = Server(url, patience)
    try:
        server.connect()
        yield server
    finally:
        server.close()


@contextmanager
def linked(link: TeamLink, patience: float = PATIENCE) -> Iterator[Server]:
    """Connected to the very store that was enabled: what has been sent is known of no other."""
    with connected(link.url, patience) as server:
        if server.store_id() != link.store:
            raise TeamError(
                f"The team store that this machine joined is no longer at {link.url}. "
                "`ax history team enable URL --backfill` fills a new one."
            )
        yield server


def required_link() -> TeamLink:
    if not (link := active_link()):
        raise TeamError(f"The team store is off. `ax history team enable {EXAMPLE}` turns it on.")
    return link


@contextmanager
def reading() -> Iterator[tuple[Server, list[str]]]:
    """For a `--team` view: the server, and the notes that go under its result."""
    link = required_link()
    with linked(link) as server:
        count = waiting(link)
        late = f"Not yet sent from this machine: {formats.count(count, 'row')}."
        yield server, [f"{late} `ax history team sync` sends what waits."] if count else []
