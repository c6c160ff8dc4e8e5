"""What the demo's owner has done with ax, through the use cases behind its commands."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ax_tui.cards import delivery, index, writing
from ax_tui.cards import hooks as card_hooks
from ax_tui.demo import no_force_push
from ax_tui.demo.agents import Agent
from ax_tui.demo.projects import BILLING, SHOP, STOREFRONT
from ax_tui.demo.story import FORMAT_HOOK, Story, morning
from ax_tui.hooks import Event, Verdict, install, sources
from ax_tui.hooks.sdk import Hook
from ax_tui.improve import decisions
from ax_tui.retros import heuristic, versions
from ax_tui.retros.fields import Fields
from ingest import hook_log
from models import clock
from models.improve import Proposal
from models.lookup import find_session
from models.settings import Settings

# The project, the title and the text.
CARDS = (
    (
        SHOP,
        "Refunds go through the payment provider",
        "Never edit a paid order's total. Create a full or partial refund for it.",
    ),
    (
        SHOP,
        "A cart keeps its currency",
        "Prices stay in the currency the buyer first saw, even when carts merge at login.",
    ),
    (
        SHOP,
        "Webhooks arrive more than once",
        "The carrier and the payment provider both retry, so key each handler by event id.",
    ),
    (
        STOREFRONT,
        "Product images come from the resizer",
        "Give gallery images a width; never link an original.",
    ),
    (BILLING, "Invoice numbers have no gaps", "Bank transfers quote them, so take one only when saving."),
)
RETROS: dict[tuple[str, int], Fields] = {
    (SHOP.name, 37): {
        "tried": "Added type hints to the whole order pipeline in one sitting.",
        "worked": "Going module by module, with mypy at the end.",
        "failed": "The context filled up half way, and nine files were read a second time.",
        "next": "Give each package a session of its own.",
    },
    (SHOP.name, 41): {
        "tried": "Made the checkout handle an empty cart.",
        "worked": "The second attempt, once the failing test had been read.",
        "failed": "It said that all tests passed while one still failed.",
        "next": "Quote the last line of the test run before calling it done.",
    },
}
DRAFTED = [(STOREFRONT.name, number) for number in (13, 14, 16)]


@contextmanager
def clock_at(moment: int) -> Iterator[None]:
    before = clock.fixed()
    clock.fix(moment)
    try:
        yield
    finally:
        clock.fix(before)


def accept_first_proposals(settings: Settings, story: Story) -> None:
    for project in (SHOP, BILLING):
        found = Proposal.select().where((Proposal.project == project.name) & (Proposal.form == "guidance"))
        for proposal in found.order_by(Proposal.sessions.desc()).limit(1):
            decisions.accept(settings, proposal.id, "apply")
            repository = story.repositories[project.name]
            repository.at = morning(clock.now(), 0)
            repository.git("commit", "--all", "--message", "docs: say how the tests are run")


def set_up_hooks(settings: Settings) -> None:
    """A guard and the card hooks, beside a hook of the owner's whose script has gone."""
    broken = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": FORMAT_HOOK}]}]}}
    settings.path("~/.claude/settings.json").write_text(json.dumps(broken, indent=2) + "\n")
    guard = settings.path(sources.FOLDER) / "no-force-push.py"
    guard.parent.mkdir(parents=True, exist_ok=True)
    guard.write_bytes(Path(no_force_push.__file__).read_bytes())
    for source in (guard, card_hooks.__name__):
        install.carry_out(settings, install.plan_install(settings, source, ["claude"]))


def write_cards(settings: Settings) -> None:
    for project, title, text in CARDS:
        writing.save_lesson(settings, title, text, scope=f"repo:{project.name}")


def fire_hooks(settings: Settings, agents: list[Agent]) -> None:
    """Put each session's first prompt to the cards and its commands to the guard, as their harness would."""
    with index.opened(settings) as db:
        for agent in agents:
            told = {"session_id": agent.session.id, "cwd": agent.session.cwd, "prompt": agent.job.prompt}
            with clock_at(agent.started_at):
                sent = delivery.at_prompt(db, Event("claude", told), float("inf"))
            verdict = Verdict.inject(sent) if sent else Verdict.allow()
            _log(settings, agent, card_hooks.prompt, verdict, at=agent.started_at)
            for at, call, command in agent.claude.commands:
                event = Event("claude", {"tool_name": "Bash", "tool_input": {"command": command}})
                verdict = no_force_push.run(event) or Verdict.allow()
                subject = command if verdict.text else ""
                _log(
                    settings,
                    agent,
                    no_force_push.run,
                    verdict,
                    at=at,
                    call=call,
                    tool="Bash",
                    subject=subject,
                )


def _log(settings: Settings, agent: Agent, hook: Hook, verdict: Verdict, **fields: str | float) -> None:
    hook_log.append(
        str(settings.data_dir),
        harness="claude",
        session=agent.session.id,
        name=hook.name,
        event=hook.events[0],
        verdict=verdict.kind,
        message=verdict.text,
        duration_ms=round(agent.random.uniform(2, 7), 1),
        **fields,
    )


def write_retros(settings: Settings, story: Story) -> None:
    for name in (*RETROS, *DRAFTED):
        session = find_session(story.agents[name].session.id)
        fields = RETROS.get(name) or heuristic.draft(session)
        versions.save(settings, session, fields, "manual" if name in RETROS else "heuristic")
