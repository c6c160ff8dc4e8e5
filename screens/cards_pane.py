"""The Cards tab: which cards earn their tokens, and which wait for a review."""

import shlex
from dataclasses import replace
from typing import Literal, Protocol, cast

from textual.app import ComposeResult
from textual.containers import Vertical

from models import formats
from models.views.registry import Column, Result, Row, View
from screens.base import AxScreen
from screens.dialogs import Confirm
from screens.results import ResultTable
from widgets.keys import key
from widgets.panes import Panes, Preview
from widgets.styled import BAD, GOOD, MUTED, WARNING, Text, labelled, plain, prose, stacked
from widgets.table import Table

LISTED = ("title", "type", "status", "bucket", "injections", "tokens")
STYLES = {
    "helpful": GOOD,
    "noisy": BAD,
    "expensive": WARNING,
    "candidate": WARNING,
    "uncertain": MUTED,
    "retired": MUTED,
}
NO_CARDS = prose(
    "No cards yet.\n\nA card is a Markdown file in ~/.ax/cards, with a title in its frontmatter.\n"
    "`ax cards install` adds the hooks that send the relevant ones to your agents."
)


class CardActions(Protocol):
    def down(self, id: str) -> str: ...

    def review(self, id: str, status: Literal["confirmed", "retired"]) -> str: ...


class CardsPane(Vertical):
    BINDINGS = [
        key("minus", "down", "Downvote", "Rank the selected card lower", show=True, name="downvote"),
        key("a", "approve", "Approve", "Confirm the selected card", show=True, name="accept"),
        key("x", "retire", "Retire", "Stop sending the selected card", show=True, name="reject"),
    ]

    def __init__(self, actions: CardActions) -> None:
        super().__init__()
        self.actions = actions
        self.table, self.preview = ResultTable("Cards", paint=_paint), Preview()
        self.panes = Panes(self.table, self.preview)

    @property
    def frame(self) -> AxScreen:
        return cast(AxScreen, self.screen)

    def compose(self) -> ComposeResult:
        yield self.panes

    def reload(self) -> None:
        host = self.frame.host

        def query() -> tuple[View, Result]:
            view = host.find_view("cards list")
            return view, view.run(host.settings)

        def show(found: tuple[View, Result]) -> None:
            view, result = found
            columns = [column._replace(shown=column.key in LISTED) for column in view.columns]
            empty = stacked([NO_CARDS, *_problems(result)])
            self.table.show_result(
                replace(result, columns=columns), empty, self.frame.filter, opens=view.opens
            )

        self.frame.fetch(self.table, query, show)

    def on_table_highlighted(self, event: Table.Highlighted) -> None:
        event.stop()
        self.panes.list_alone(self.table.row is None)
        if card := self.table.row:
            self.preview.show("Card", *_details(card), *_problems(self.table.result), subject=card["id"])
        self.refresh_bindings()

    def on_table_opened(self, event: Table.Opened) -> None:
        event.stop()
        self.frame.open_link(self.table.link)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        status = self.table.row and self.table.row["status"]
        allowed = {
            "down": ("confirmed",),
            "approve": ("candidate", "retired"),
            "retire": ("confirmed", "candidate"),
        }
        return action not in allowed or status in allowed[action]

    def action_down(self) -> None:
        if card := self.table.row:
            self.frame.perform(lambda: self.actions.down(card["id"]), self.frame.tell)

    def action_approve(self) -> None:
        self._review("Approve", "confirmed", "Agents will get it when it is relevant.")

    def action_retire(self) -> None:
        self._review("Retire", "retired", "Agents will not get it. Its file stays.")

    def _review(self, verb: str, status: Literal["confirmed", "retired"], effect: str) -> None:
        if card := self.table.row:
            command = shlex.join(["ax", "cards", "review", card["short_id"], f"--{verb.lower()}"])
            message = stacked([plain(card["title"], "bold"), *_said(card), "", plain(effect, MUTED)])
            self.frame.confirm(
                Confirm(f"{verb} this card?", message, command=command, verb=verb),
                lambda: self.frame.perform(lambda: self.actions.review(card["id"], status), self.frame.tell),
            )


def _paint(column: Column, row: Row, text: str) -> Text:
    return plain(text, STYLES.get(text, "")) if column.key in ("bucket", "status") else text


def _said(card: Row) -> list[str]:
    """All that an agent could be sent."""
    repeated = card["summary"] in " ".join(card["_body"].split())
    return [card["_body"]] if repeated else [card["summary"], "", card["_body"]]


def _details(card: Row) -> list[Text]:
    facts = [
        ("Id", f"{card['short_id']} {card['id']}"),
        ("Scope", ", ".join(card["scope"])),
        ("Size", formats.count(card["body_tokens"], "token")),
        ("Source", card["provenance"]),
        ("Seen in", formats.count(card["observations"], "session") if card["observations"] else None),
        ("Last sent", formats.ago(card["last_injected"]) if card["last_injected"] else None),
    ]
    counters = (f"{name} {card[name]:.2g}" for name in ("expanded", "referenced", "downvoted", "utility"))
    week = f"{formats.count(card['injections'], 'injection')}, {formats.count(card['tokens'], 'token')}"
    facts += [("Last 7 days", week), ("Feedback", ", ".join(counters))]
    return [
        plain(card["title"], "bold"),
        *_said(card),
        "",
        labelled(facts),
    ]


def _problems(result: Result) -> list[Text]:
    return [plain(f"\n{note}", WARNING) for note in result.notes]
