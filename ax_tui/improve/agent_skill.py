"""Has a model turn a draft skill into a concrete one, with a plan for judging it."""

from pydantic import BaseModel, Field

from ax_tui import model_call
from ax_tui.history import alternatives, markers
from ax_tui.history.runs import Recorder
from ax_tui.improve import briefs, forms
from models.improve import Proposal

INSTRUCTIONS = """\
Make this draft skill concrete, for a coding agent that keeps meeting the situation in the evidence.
Answer with one JSON object:
- body: the skill in Markdown, without frontmatter, in at most 400 words. Name the commands and files that
  the draft and the evidence name, and invent none.
- measure: what to count in later sessions to see whether it helps.
- success_test: the result that means it worked.
- stop_test: the result that means it should be removed."""


class Skill(BaseModel):
    body: str = Field(min_length=1)
    measure: str
    success_test: str
    stop_test: str


def flesh_out(run: Recorder, proposal: Proposal, draft: str) -> tuple[str, str]:
    """A new wording, which is stored as an alternative, and the text of PLAN.md."""
    data = f"# Draft\n\n{forms.artifact(proposal, draft)}\n# Evidence\n\n{briefs.evidence(proposal)}"
    reply = model_call.ask(run, "skill", INSTRUCTIONS, data, Skill)
    skill = reply.value
    # A harness runs !`command` in a skill as it loads it, and this text was shaped by tool output.
    body = markers.strip(skill.body).replace("!`", "! `").replace("```!", "``` !")
    if not body:
        raise model_call.BadReply(f"{reply.provider} wrote an empty skill.")
    alternatives.store("proposal", proposal.id, body, "agent", model=reply.model, tokens=reply.tokens)
    parts = {"Measure": skill.measure, "Success test": skill.success_test, "Stop test": skill.stop_test}
    sections = (f"## {name}\n\n{markers.strip(text)}" for name, text in parts.items())
    return body, "\n\n".join(["# Plan", *sections]) + "\n"
