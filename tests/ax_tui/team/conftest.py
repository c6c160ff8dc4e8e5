import os
import uuid
from importlib.util import find_spec

import pytest

from ax_tui.team import sync
from benchmarks.postgres import postgres, programs
from models.store import close_stores


@pytest.fixture(autouse=True)
def no_other_database(monkeypatch):
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def shared_server():
    if not find_spec("psycopg"):
        pytest.skip("The `team` extra is not installed.")
    if not programs():
        pytest.skip("PostgreSQL is not installed.")
    with postgres(durable=False) as server:
        yield server


@pytest.fixture
def server(shared_server, monkeypatch):
    """Running, whatever the last test did to it. Every refresh sends all that is waiting."""
    shared_server.start()
    monkeypatch.setenv("PGPASSWORD", shared_server.password)
    monkeypatch.setattr(sync, "REST", 0)
    monkeypatch.setattr(sync, "BRIEFLY", 30)
    monkeypatch.setattr(sync, "BUDGET", 30)
    return shared_server


@pytest.fixture
def url(server):
    """Of a schema of its own, which is much quicker to make than a database."""
    name = f"team_{uuid.uuid4().hex}"
    server.sql(server.url("postgres"), f"CREATE SCHEMA {name}")
    return f"{server.url('postgres')}?options=-csearch_path%3D{name}"


@pytest.fixture
def sql(server, url):
    return lambda statement: server.sql(url, statement)


@pytest.fixture
def join(ax, url):
    def enable(*flags):
        done = ax("history", "team", "enable", url, "--yes", *flags)
        assert done.status == 0, done.err
        return done

    return enable


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Moves to the home of that name, and gives it."""

    def use(name):
        close_stores()
        home = tmp_path / name
        home.mkdir(exist_ok=True)
        monkeypatch.setenv("AX_HOME", str(home))
        monkeypatch.chdir(home)
        return home

    return use
