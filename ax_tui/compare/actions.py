"""What the comparison screen asks for."""

from ax_tui.compare import build, exports
from models import formats
from models.comparison import By, Comparison, Subject
from models.evidence import Session
from models.history import Run
from models.settings import Settings
from models.store import among

OFFERED = 500


class CompareActions:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def compare(self, subject: Subject, keys: list[int], by: By, pinned: int | None) -> Comparison:
        return build.compare(self.settings, subject, keys, by=by, pinned=pinned)

    def markdown(self, comparison: Comparison, diff: bool) -> str:
        return exports.as_markdown(comparison, diff=diff)

    def candidates(self, subject: Subject, keys: list[int]) -> dict[int, str]:
        if subject == "runs":
            named = Run.select().where(among(Run.id, keys))
            runs = [*named, *Run.select().order_by(Run.id.desc()).limit(OFFERED)]
            return {run.id: f"Run {run.id} · {run.command} · {run.summary or run.status}" for run in runs}
        latest = Session.select().where(Session.root_id == Session.id).order_by(Session.ended_at.desc())
        return {
            s.id: " · ".join(filter(None, (formats.short_id(s.native_id), s.project, s.title)))
            for s in (*Session.select().where(among(Session.id, keys)), *latest.limit(OFFERED))
        }
