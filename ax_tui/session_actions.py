"""What the Sessions and transcript screens need from outside the stores."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from models.evidence import Call, Session
from models.settings import Settings

if TYPE_CHECKING:
    from ax_tui.share.batch import Batch


class SessionActions:
    """Each method runs off the UI thread, and imports what it needs there, behind the first paint."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def places(self) -> list[tuple[str, Path]]:
        from ingest.discover import places

        return [(harness, folder) for harness, _, folder in places(self.settings)]

    def resume_command(self, session: Session) -> str | None:
        from ax_tui.resume import resume_command

        return resume_command(self.settings, session)

    def shares(self, ids: Sequence[int], kind: str) -> "Batch":
        from ax_tui.share.batch import Batch

        return Batch(self.settings, ids, kind)

    def whole_output(self, call: Call) -> str | None:
        from ingest.originals import whole_output

        return whole_output(call)
