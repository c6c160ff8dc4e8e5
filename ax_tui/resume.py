"""The command that takes a session up again in its harness."""

import re
import shlex
from pathlib import Path

from ingest.discover import machine_of
from ingest.sources import reader_for
from models.evidence import Session, SourceFile
from models.settings import Settings


def resume_command(settings: Settings, session: Session) -> str | None:
    """For a subagent, its topmost parent's. None where the harness has no such command."""
    root = Session.get_or_none(Session.id == session.root_id) or session
    source = SourceFile.get_or_none(SourceFile.id == root.file_id)
    # An id comes from a transcript, and must not turn into an option.
    if source is None or root.native_id.startswith("-"):
        return None
    words = reader_for(root.harness).resume(
        root.native_id, source.path, Path(source.home), machine_of(settings)
    )
    if not words:
        return None
    variables = []
    while assignment := re.fullmatch(r"([A-Z_]+)=(.*)", words[0], re.DOTALL):
        variables.append(f"{assignment[1]}={shlex.quote(assignment[2])}")
        words = words[1:]
    command = " ".join([*variables, shlex.join(words)])
    return f"cd {shlex.quote(root.cwd)} && {command}" if root.cwd else command
