"""A program on a pseudo-terminal, timed by when given text reaches the screen."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

_STYLE = re.compile(rb"\x1b\[[0-9;]*m")


class Terminal:
    def __init__(self, command: Sequence[str | Path], env: Mapping[str, str]) -> None:
        self.fd, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            stdin=child,
            stdout=child,
            stderr=child,
            env={**env, "TERM": "xterm-256color"},
            cwd=env["HOME"],
        )
        os.close(child)
        self._output = b""

    def wait_for(self, pattern: str, since: float | None = None, patience: float = 90) -> float:
        """Seconds from `since`, or the start, until the pattern is drawn."""
        deadline = time.perf_counter() + patience
        while not self.has_drawn(pattern):
            if time.perf_counter() > deadline:
                raise TimeoutError(f"{pattern!r} never appeared")
            self._read(0.1)
        return time.perf_counter() - (since or self.started)

    def has_drawn(self, pattern: str) -> bool:
        return re.search(pattern.encode(), _STYLE.sub(b"", self._output)) is not None

    def press(self, keys: str, pattern: str) -> float:
        """Seconds from the keys to the pattern."""
        self.clear()
        start = time.perf_counter()
        os.write(self.fd, keys.encode())
        return self.wait_for(pattern, start, patience=30)

    def clear(self) -> None:
        while self._read(0):
            pass
        self._output = b""

    def rest(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self._read(left)

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        """At its peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.fd)

    def _read(self, timeout: float) -> bool:
        ready = bool(select.select([self.fd], [], [], timeout)[0])
        if ready:
            self._output = self._output[-(1 << 16) :] + os.read(self.fd, 1 << 16)
        return ready
