"""Publishing through the user's own `gh`."""

import shutil
import subprocess

from ax_tui.share.document import NAME
from models.errors import AxError
from models.settings import Settings

TIMEOUT = 120  # seconds
INSTEAD = "--html FILE or --out FILE saves the session instead."


def find_gh(settings: Settings) -> str:
    if settings.demo:
        raise AxError(f"The demo publishes nothing. {INSTEAD}")
    program = shutil.which("gh", path=settings.env.get("PATH"))
    if program is None:
        raise AxError(f"A gist needs the GitHub CLI, and `gh` is not on PATH. {INSTEAD}")
    return program


def publish(gh: str, text: str, *, public: bool) -> str:
    """The gist's address. The text goes on stdin, as other users can see a process's arguments."""
    description = f"A coding agent's session. Open it with: ax sessions show --file {NAME}"
    command = [gh, "gist", "create", "--filename", NAME, "--desc", description, *["--public"] * public, "-"]
    try:
        done = subprocess.run(command, input=text.encode(), capture_output=True, timeout=TIMEOUT)
    except subprocess.TimeoutExpired:
        raise AxError(
            f"gh gave no answer in {TIMEOUT} s. `gh gist list` shows whether it published."
        ) from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split()) or f"exit status {done.returncode}"
        raise AxError(f"gh could not publish the gist: {said}")
    for word in reversed(done.stdout.decode(errors="replace").split()):
        if word.startswith("https://"):
            return word
    raise AxError("gh printed no address. `gh gist list` shows whether it published.")
