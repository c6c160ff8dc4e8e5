"""A PostgreSQL server of our own, on loopback in a scratch folder, for the benchmark and the tests."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

USER = "ax"


def programs() -> Path | None:
    """The folder of the server's programs. Debian keeps it off the PATH."""
    found = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    return Path(found).resolve().parent if found else None


class Postgres:
    def __init__(self, folder: Path, durable: bool) -> None:
        if not (bin := programs()):
            raise FileNotFoundError("PostgreSQL is not installed.")
        self.folder, self.bin, self.durable = folder, bin, durable
        self.password = secrets.token_hex(12)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        # It refuses to run as root.
        self._as: dict[str, Any] = {"cwd": folder, "env": {"LC_ALL": "C"}}
        (folder / "password").write_text(self.password)
        if os.geteuid() == 0:
            self._as["user"] = "nobody"
            shutil.chown(folder, "nobody")
            shutil.chown(folder / "password", "nobody")
        options = ["-U", USER, "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-sync"]
        subprocess.run([bin / "initdb", *options, "data"], check=True, stdout=subprocess.DEVNULL, **self._as)
        self.process: subprocess.Popen[bytes] | None = None

    def url(self, database: str) -> str:
        return f"postgresql://{USER}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options: str = "") -> str:
        name = f"team_{secrets.token_hex(4)}"
        self.sql(self.url("postgres"), f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def sql(self, url: str, statement: str) -> list[Any]:
        import psycopg

        with psycopg.connect(url, password=self.password, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def start(self) -> None:
        """Returns once it answers, which after a kill is when it has recovered."""
        import psycopg

        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-c", "dynamic_shared_memory_type=mmap"]
        command = [str(self.bin / "postgres"), "-D", "data", *options, *([] if self.durable else ["-F"])]
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            # It gives up while any process of a killed server is still on its way out.
            if self.process is None or self.process.poll() is not None:
                with (self.folder / "log").open("ab") as log:
                    self.process = subprocess.Popen(command, stderr=log, **self._as)
            with suppress(psycopg.OperationalError):
                self.sql(self.url("postgres"), "SELECT 1")
                return
            time.sleep(0.05)
        raise TimeoutError(f"PostgreSQL did not start: {(self.folder / 'log').read_text()[-500:]}")

    def signal(self, number: int) -> None:
        """To the server and each of its processes, which have groups of their own."""
        assert self.process
        self.process.send_signal(signal.SIGSTOP)  # so that it starts no more
        listed = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True, text=True)
        for pid in (*map(int, listed.stdout.split()), self.process.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def kill(self) -> None:
        assert self.process
        self.signal(signal.SIGKILL)
        self.process.wait()

    def stop(self) -> None:
        if self.process and self.process.poll() is None:
            self.signal(signal.SIGCONT)
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()


@contextmanager
def postgres(*, durable: bool = True) -> Iterator[Postgres]:
    """One that is not `durable` survives a kill, but not a power cut."""
    with tempfile.TemporaryDirectory(prefix="ax-postgres-") as folder:
        server = Postgres(Path(folder), durable)
        try:
            server.start()
            yield server
        finally:
            server.stop()
