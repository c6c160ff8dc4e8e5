"""What should change, and whether it worked."""

from collections.abc import Callable, Mapping
from functools import partial

from models.views.registry import Link, Row
from screens.dialogs import Ask, Pick
from screens.proposal_dialogs import Offer, Reword
from screens.proposal_evidence import EvidenceScreen
from screens.proposal_port import Detail, Done, Plan, ProposalActions, Way
from screens.proposal_tabs import Experiments, History, Page, Queue
from screens.proposal_text import VERDICTS, WAYS, from_home, verdict_label
from screens.tabbed import TabbedScreen
from widgets.keys import key
from widgets.styled import GOOD, MUTED, Text, plain, prose


class ProposalsScreen(TabbedScreen):
    NAME = "proposals"
    FILTER = "Filter rows"
    AUTO_FOCUS = "#Queue Choices"
    BINDINGS = [
        key("enter", "cases", "Cases", "Open the cases behind the proposal", show=True, name="open"),
        key("a", "accept", "Accept", "Accept the selected proposal", show=True),
        key("a", "lock", "Lock verdict", "Lock the experiment's verdict", show=True, name="accept"),
        key("x", "reject", "Reject", "Reject the selected proposal", show=True),
        key("u", "undo", "Undo", "Take back this decision, or your last one", show=True),
        key("u", "roll_back", "Roll back", "Restore the files that this run changed", show=True, name="undo"),
        key("c", "compare", "Compare", "Compare the marked runs", show=True),
        key("A", "accept_as", "Accept as", "Accept it as a brief, a guard or a card"),
        key("w", "next_wording", "Next wording", "Try the proposal's next wording"),
        key("e", "reword", "Edit wording", "Put the proposal in your own words", name="edit"),
    ]

    def __init__(self, actions: ProposalActions) -> None:
        self.actions = actions
        self.queue, self.experiments, self.history = (
            Queue(self, actions),
            Experiments(self, actions),
            History(self),
        )
        self._pages: dict[str, Page] = {
            "Queue": self.queue,
            "Experiments": self.experiments,
            "History": self.history,
        }
        super().__init__(self._pages)
        self._decided: list[str] = []  # on this screen, the latest last

    @property
    def page(self) -> Page:
        return self._pages[self.tab]

    def reload(self) -> None:
        # Experiments are read on every tab, to say that a verdict is waiting.
        for page in dict.fromkeys([self.page, self.experiments]):
            page.reload()

    def minute_passed(self) -> None:
        self.outdate()

    def selection(self) -> str | None:
        """A proposal's marked block, ready to paste; else the id."""
        if not (row := self.page.row):
            return None
        if self.page is not self.queue:
            return str(row["id"])
        return str(row["block"]).replace(row["text"], self.queue.wording(row) or row["text"], 1)

    def tab_note(self, name: str) -> Text:
        ready = self.experiments.ready if name == "Experiments" else 0
        return plain(f"({ready} to lock)", GOOD) if ready else ""

    def on_experiments_counted(self) -> None:
        self.show_tabs()

    def on_option_list_option_selected(self) -> None:
        """On a narrow screen the preview is the first step in, and the cases the second."""
        if self.has_class("-narrow") or not self.check_action("cases", ()):
            self.page.to_preview()
        else:
            self.action_cases()

    def action_compare(self) -> None:
        table = self.history.table
        keys = table.marks if table.marks[1:] else [*table.marks, table.selected]
        self.open_link(Link("compare", {"runs": sorted(map(int, keys))}))

    def action_cases(self) -> None:
        if row := self.queue.row:
            self.app.push_screen(EvidenceScreen(row))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        row = self.page.row
        if action in ("accept", "accept_as", "reject", "next_wording", "reword"):
            return self._open is not None
        if action == "cases":
            return self.page is self.queue and row is not None and bool(row["evidence"])
        if action == "lock":
            return self.page is self.experiments and row is not None and not row["locked"]
        if action == "undo":
            return self._undoable is not None
        if action == "compare":
            return self.page is self.history and row is not None and bool(self.history.table.marks)
        if action == "roll_back":
            return self.page is self.history and row is not None and row["changes"] > 0
        return super().check_action(action, parameters)

    @property
    def _open(self) -> Row | None:
        row = self.queue.row if self.page is self.queue else None
        return row if row and row["status"] == "open" else None

    @property
    def _undoable(self) -> str | None:
        """The selected proposal if it is decided, else the one that was decided last."""
        if self.page is self.history:
            return None
        if (row := self.page.row) and row["status"] != "open":
            return str(row["id"])
        listed = self.queue.found if self.page is self.queue else {}
        return next(
            (id for id in self._decided[::-1] if id in listed and listed[id]["status"] != "open"), None
        )

    # Accepting.

    def _with_detail(self, then: Callable[[Row, Detail], object]) -> None:
        if row := self._open:
            self.queue.with_detail(row, lambda detail: detail.ways and then(row, detail), "plan")

    def action_accept(self) -> None:
        self._with_detail(lambda row, detail: self._accept(row, detail, detail.ways[0]))

    def action_accept_as(self) -> None:
        def ask(row: Row, detail: Detail) -> None:
            question: Pick[Way] = Pick("Accept as", {way: WAYS[way][1] for way in detail.ways})
            self.app.push_screen(question, lambda way: self._accept(row, detail, way) if way else None)

        self._with_detail(ask)

    def _accept(self, row: Row, detail: Detail, way: Way) -> None:
        plan = partial(self.actions.plan_accept, row["id"], way, self.queue.wording(row))
        if way == "brief":  # a new file of ax's own, so there is no diff to agree to
            self.perform(lambda: plan().carry_out(), self._done)
            return
        others = {
            WAYS[other][0]: partial(self._accept, row, detail, other) for other in detail.ways if other != way
        }
        self._offer(plan, others if way == detail.ways[0] else {})

    def action_next_wording(self) -> None:
        def step(row: Row, detail: Detail) -> None:
            wordings, current = list(detail.wordings), self.queue.wording(row) or row["text"]
            following = wordings.index(current) + 1 if current in wordings else 0
            self._word(row, wordings[following % len(wordings)])

        self._with_detail(step)

    def action_reword(self) -> None:
        if row := self._open:
            self.app.push_screen(Reword(self.queue.wording(row) or row["text"]), partial(self._word, row))

    def _word(self, row: Row, wording: str | None) -> None:
        if wording:
            self.queue.wordings[row["id"]] = wording
            self.queue.follow_cursor()

    # Other decisions.

    def action_reject(self) -> None:
        def reject(id: str, reason: str | None) -> None:
            if reason is not None:
                self.perform(lambda: self.actions.reject(id, reason), self._done)

        if row := self._open:
            question = Ask("Reject?", prose(row["title"]), hint="Why, if you care to say")
            self.app.push_screen(question, partial(reject, row["id"]))

    def action_undo(self) -> None:
        if id := self._undoable:
            self._offer(partial(self.actions.plan_undo, id), follow=id)

    def action_roll_back(self) -> None:
        if row := self.history.row:
            self._offer(partial(self.actions.plan_rollback, row["id"]))

    def action_lock(self) -> None:
        def lock(id: str, verdict: str | None) -> None:
            if verdict:
                self._offer(partial(self.actions.plan_lock, id, verdict))

        if row := self.experiments.row:
            options: dict[str, Text] = {
                verdict: verdict_label(verdict)
                + plain(f"  {meaning}{' (suggested)' * (verdict == row['suggested'])}", MUTED)
                for verdict, (_, meaning) in VERDICTS.items()
            }
            self.app.push_screen(Pick("Verdict", options, row["suggested"]), partial(lock, row["id"]))

    def _offer(
        self,
        plan: Callable[[], Plan],
        others: Mapping[str, Callable[[], object]] = {},
        follow: str | None = None,
    ) -> None:
        """Make the plan, show it, and carry it out if the user agrees. The cursor then goes to `follow`."""

        def done(outcome: Done) -> None:
            self.queue.wanted = follow
            self._done(outcome)

        def ask(made: Plan) -> None:
            self.confirm(Offer(made, self.settings.home, others), lambda: self.perform(made.carry_out, done))

        self.fetch(None, plan, ask, lane="plan")

    def _done(self, outcome: Done) -> None:
        self.tell(from_home(outcome.message, self.settings.home))
        if outcome.decided:
            self._decided.append(outcome.decided)
        if outcome.then:
            self._offer(outcome.then)


class LinkedProposal(ProposalsScreen):
    """The screen at the proposal whose `id` its Link gives, whatever the scope. Esc leads back."""

    SCOPED = False

    def __init__(self, link: Link, actions: ProposalActions) -> None:
        super().__init__(actions)
        self.queue.wanted = link.args["id"]
