"""Having the user's own model write a retro. It sees the digest, has no tools, and only answers."""

from pydantic import BaseModel

from ax_tui import model_call
from ax_tui.history import runs
from ax_tui.retros import brief, versions
from ax_tui.retros.digest import digest
from ax_tui.retros.fields import checked
from models.errors import UsageError
from models.evidence import Session
from models.settings import Settings

INSTRUCTIONS = f"Write the retro of the coding session below, as JSON with these fields.\n\n{brief.ASKED}"


class Answer(BaseModel):
    tried: str
    worked: str | None = None
    failed: str | None = None
    next: str | None = None


def write_retro(settings: Settings, session: Session) -> versions.Saved:
    flags = {"session": session.native_id, "with_agent": True}
    with runs.record(settings, "retro brief", scope={"project": session.project}, flags=flags) as run:
        data, model = digest(settings, session), brief.suggested_model(session)
        reply = model_call.ask(run, "retro", INSTRUCTIONS, data, Answer, claude_model=model)
        try:
            fields = checked(reply.value.model_dump())
        except UsageError as error:
            raise model_call.BadReply(f"{reply.provider} gave no usable retro. {error}") from None
        return versions.save(settings, session, fields, "agent", model=reply.model, tokens=reply.tokens)
