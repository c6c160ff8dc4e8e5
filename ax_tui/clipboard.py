"""The desktop's clipboard, for terminals that ignore a program's request to copy."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress

WAIT_SECONDS = 2


def copy(text: str) -> None:
    programs = (
        (sys.platform == "darwin", ["pbcopy"]),
        ("WAYLAND_DISPLAY" in os.environ, ["wl-copy"]),
        ("DISPLAY" in os.environ, ["xclip", "-selection", "clipboard"]),
    )
    command = next((words for usable, words in programs if usable and shutil.which(words[0])), None)
    if command:
        with suppress(OSError, subprocess.TimeoutExpired):
            quiet = subprocess.DEVNULL
            subprocess.run(command, input=text.encode(), stdout=quiet, stderr=quiet, timeout=WAIT_SECONDS)
