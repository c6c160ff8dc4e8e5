"""Several sessions saved as files, for the Sessions screen."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ax_tui.share.document import dump
from ax_tui.share.export import CAUTION, export, redactions_in_words
from ax_tui.share.files import is_someone_elses, save
from ax_tui.web.pages import session_file
from models import formats
from models.errors import AxError
from models.settings import Settings
from models.views.transcript import session_named

FLAGS = {"html": "--html", "json": "--out"}
COMMANDS_SHOWN = 3


class Batch:
    """Sanitised and measured when it is made; nothing is written before `save`."""

    def __init__(self, settings: Settings, ids: Sequence[int], kind: str) -> None:
        self._folder = settings.cwd
        self._texts: dict[Path, str] = {}
        redactions: Counter[str] = Counter()
        commands = []
        for session in map(session_named, ids):
            document = export(session, settings.home)
            id = re.sub(r"[^\w.-]", "-", session.native_id)
            path = self._folder / f"ax-session-{id}.{kind}"
            if is_someone_elses(path):
                raise AxError(f"{path} exists, and ax did not write it.")
            self._texts[path] = session_file(document, settings) if kind == "html" else dump(document)
            redactions.update(document.redactions)
            commands.append(shlex.join(["ax", "share", session.native_id, FLAGS[kind], path.name]))
        files = [f"  {path.name}  {formats.size(len(text.encode()))}" for path, text in self._texts.items()]
        advice = f"{CAUTION}, so read each file before you send it."
        redacted = f"Redactions: {redactions_in_words(redactions)}."
        self.preview = "\n".join([f"In {self._folder}:", *files, "", redacted, advice])
        self.command = "\n".join(commands[:COMMANDS_SHOWN] + ["…"] * (len(commands) > COMMANDS_SHOWN))

    def save(self) -> str:
        for path, text in self._texts.items():
            save(path, text)
        return f"Saved {formats.count(len(self._texts), 'file')} in {self._folder}."
