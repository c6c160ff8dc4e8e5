"""What the demo's owner has done with ax, through the use cases behind its commands."""

from ax_tui.demo.projects import BILLING, SHOP
from ax_tui.demo.story import Story, morning
from ax_tui.improve import decisions
from models import clock
from models.improve import Proposal
from models.settings import Settings


def act_on_the_first_weeks(settings: Settings, story: Story) -> None:
    for project in (SHOP, BILLING):
        found = Proposal.select().where((Proposal.project == project.name) & (Proposal.form == "guidance"))
        for proposal in found.order_by(Proposal.sessions.desc()).limit(1):
            decisions.accept(settings, proposal.id, "apply")
            repository = story.repositories[project.name]
            repository.at = morning(clock.now(), 0)
            repository.git("commit", "--all", "--message", "docs: say how the tests are run")


def look_back(settings: Settings, story: Story) -> None:
    pass
