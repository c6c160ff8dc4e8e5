"""The log that ax's hooks append to, one JSON object a line, until an ingest takes it away.

Every fire imports this, so it needs only `json`.
"""

import json
import os
import time
from contextlib import suppress

NAME = "hook-fires.log"
OLDER = NAME + ".old"
LARGEST = 8_000_000  # bytes in each of the two, about 30,000 fires
LONGEST_TEXT = 2000


def append(data_dir: str, **fields: str | float) -> None:
    """A full disk or a missing folder loses the line and nothing else."""
    cut = {key: value[:LONGEST_TEXT] if isinstance(value, str) else value for key, value in fields.items()}
    record = {"uid": os.urandom(8).hex(), "at": time.time_ns() // 1_000_000, **cut}
    # The line end comes first, so that a write cut short cannot spoil the next one.
    line = ("\n" + json.dumps(record, separators=(",", ":"))).encode()
    with suppress(OSError):
        # If the file was moved away meanwhile, it may have been read already. `uid` tells repeats apart.
        for _ in range(3):
            if _written(data_dir, line):
                return


def _written(data_dir: str, line: bytes) -> bool:
    path = os.path.join(data_dir, NAME)
    file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        os.write(file, line)
        facts = os.fstat(file)
    finally:
        os.close(file)
    with suppress(FileNotFoundError):
        if os.path.samestat(facts, os.stat(path)):
            if facts.st_size > LARGEST:
                os.replace(path, os.path.join(data_dir, OLDER))
            return True
    return False
