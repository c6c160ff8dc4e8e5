"""What the Hooks screen needs from outside the stores."""

import shlex
from functools import partial
from typing import TYPE_CHECKING

from ax_tui.cards.actions import CardActions
from models.settings import Settings
from models.views.registry import Result
from models.views.scope import Scope
from screens.hooks import Pending

if TYPE_CHECKING:
    from ax_tui.hooks.install import Plan


class HookActions:
    """Each method runs off the UI thread, and imports what it needs there, behind the first paint."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.cards = CardActions(settings)

    def sources(self) -> list[str]:
        from ax_tui.hooks import sources

        return sources.names(self.settings)

    def init(self) -> str:
        from ax_tui.hooks import sources, starters

        written = starters.init(self.settings, self.settings.path(sources.FOLDER))
        return f"{'Wrote' if any(written.values()) else 'Kept'} the starter guards in {sources.FOLDER}."

    def backtest(self, source: str, scope: Scope) -> Result:
        from ax_tui.hooks import backtest, sources

        return backtest.backtest(sources.find(self.settings, source), scope)

    def plan_install(self, source: str) -> Pending:
        from ax_tui.hooks import install, sources

        plan = install.plan_install(self.settings, sources.find(self.settings, source))
        return self._pending(plan, source)

    def plan_remove(self, name: str) -> Pending:
        from ax_tui.hooks import install

        return self._pending(install.plan_remove(self.settings, [name]), name)

    def _pending(self, plan: "Plan", argument: str) -> Pending:
        from ingest.redact import mask

        command = shlex.join(["ax", "hooks", plan.action, argument])
        return Pending(plan.names, mask(plan.diff), plan.notes, command, partial(self._carry_out, plan))

    def _carry_out(self, plan: "Plan") -> str:
        from ax_tui.hooks import install

        run = install.carry_out(self.settings, plan)
        return f"{plan.summary}. `ax history rollback {run}` undoes it."
