import pkgutil
import sqlite3
from contextlib import closing
from importlib import import_module

import apsw
import pytest

import models
from models.calls import FileWrite
from models.migrate import StoreError, migrate
from models.store import EvidenceModel, LedgerModel, evidence, insert_rows, ledger


def subclasses(base):
    for model in base.__subclasses__():
        yield from subclasses(model) if model.__subclasses__() else [model]


@pytest.mark.parametrize(("base", "database"), [(EvidenceModel, evidence), (LedgerModel, ledger)])
def test_the_models_match_the_migrations(settings, base, database):
    for module in pkgutil.iter_modules(models.__path__):
        import_module(f"models.{module.name}")
    declared = {model._meta.table_name: set(model._meta.columns) for model in subclasses(base)}
    made = {table: {column.name for column in database.get_columns(table)} for table in database.get_tables()}
    assert declared == {
        table: columns for table, columns in made.items() if "_index" not in table and table[:7] != "sqlite_"
    }


@pytest.mark.parametrize("order", [list, reversed])
def test_rows_go_into_the_columns_that_are_named(settings, order):
    row = {name: number for number, name in enumerate(FileWrite._meta.sorted_field_names[1:], 10)}
    names = list(order(row))
    assert insert_rows(FileWrite, names, [[row[name] for name in names]]) == 1
    (stored,) = evidence.execute_sql(f"SELECT id, {', '.join(row)} FROM file_write")
    assert list(map(int, stored)) == [1, *row.values()]


@pytest.fixture
def steps(tmp_path):
    (tmp_path / "001_a.sql").write_text("CREATE TABLE a (x); INSERT INTO a VALUES (1);")
    return tmp_path


def query(path, sql):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(sql).fetchall()


def test_an_upgrade_keeps_the_rows_and_a_copy(steps, home):
    migrate(home / "s.db", steps)
    (steps / "002_b.sql").write_text("ALTER TABLE a ADD COLUMN y DEFAULT 2;")
    migrate(home / "s.db", steps)
    assert query(home / "s.db", "SELECT * FROM a") == [(1, 2)]
    assert query(home / "s.format-1.db", "SELECT * FROM a") == [(1,)]


def test_a_failed_upgrade_changes_nothing(steps, home):
    migrate(home / "s.db", steps)
    (steps / "002_b.sql").write_text("DELETE FROM a; SELECT * FROM missing;")
    with pytest.raises(StoreError):
        migrate(home / "s.db", steps)
    assert query(home / "s.db", "SELECT x, user_version FROM a, pragma_user_version") == [(1, 1)]


@pytest.mark.parametrize("name", ["evidence.db", "ledger.db"])
@pytest.mark.parametrize("fault", ["newer ax", "damaged", "other program"])
def test_a_store_that_is_not_ours_to_open_is_left_alone(home, ax, name, fault):
    path = home / ".local/share/ax" / name
    path.parent.mkdir(parents=True)
    if fault == "damaged":
        path.write_bytes(b"junk" * 2000)
    else:
        query(path, "PRAGMA user_version = 999" if fault == "newer ax" else "CREATE TABLE theirs (x)")
    before = path.read_bytes()
    done = ax("sessions", "list")
    assert done.status == 1 and fault in done.err and str(path) in done.err
    assert path.read_bytes() == before


def test_a_decision_does_not_wait_for_an_ingest(settings):
    with closing(apsw.Connection(str(settings.data_dir / "evidence.db"))) as ingest:
        ingest.execute("BEGIN IMMEDIATE")
        ledger.timeout = 0
        with ledger.atomic("IMMEDIATE"):
            assert ledger.execute_sql("SELECT count(*) FROM session").fetchall() == [(0,)]


def test_a_store_that_another_ax_is_making_is_not_taken_for_a_strangers(tmp_path, monkeypatch):
    path, connect = tmp_path / "new.db", sqlite3.connect
    (tmp_path / "001_first.sql").write_text("CREATE TABLE note (text)")
    with closing(connect(path, isolation_level=None)) as other:
        other.executescript(
            "PRAGMA journal_mode = WAL; BEGIN; CREATE TABLE note (text); PRAGMA user_version = 1"
        )

        def watched(*args, **options):
            db = connect(*args, **options)
            db.set_trace_callback(lambda sql: "sqlite_master" in sql and other.commit())
            return db

        monkeypatch.setattr(sqlite3, "connect", watched)
        migrate(path, tmp_path)
        assert not other.in_transaction
