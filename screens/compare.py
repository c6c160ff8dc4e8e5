"""Runs or sessions side by side. Open it with `Link("compare", {"sessions": keys})`, or `"runs"`."""

from functools import partial
from typing import Protocol, get_args

from textual.app import ComposeResult
from textual.content import Content

from models.comparison import BEST, MOST_COLUMNS, By, Comparison, Subject
from models.views.registry import Link
from screens.base import AxScreen
from screens.dialogs import Pick
from widgets.grid import lay_out
from widgets.keys import key
from widgets.panes import Preview
from widgets.styled import ACCENT, BAD, GOOD, MUTED, PRIMARY, WARNING, hinted, joined, plain

STYLES = {
    "muted": MUTED,
    "heading": f"bold {PRIMARY}",
    "item": "bold",
    "varies": WARNING,
    "best": f"bold {GOOD}",
    "added": f"underline {GOOD}",
    "removed": f"strike {BAD}",
}
NOBODY = 0  # the key of no run and no session


class CompareActions(Protocol):
    def compare(self, subject: Subject, keys: list[int], by: By, pinned: int | None) -> Comparison: ...

    def markdown(self, comparison: Comparison, diff: bool) -> str: ...

    def candidates(self, subject: Subject, keys: list[int]) -> dict[int, str]:
        """A line about each of those, and about the latest others."""


class PickColumn(Pick[int]):
    DEFAULT_CSS = """
    PickColumn > #box { width: 100; height: 70%; }
    PickColumn OptionList { height: 1fr; max-height: 100%; text-wrap: nowrap; text-overflow: ellipsis; }
    """


class CompareScreen(AxScreen):
    NAME = "compare"
    SCOPED = False
    BINDINGS = [
        key("c", "columns", "Compare with", "Add or drop a column", show=True, name="compare"),
        key("P", "reference", "Pin reference", "Pin the column to score texts against", show=True),
        key("D", "word_diff", "Word diff", "Show how texts differ from the first column", show=True),
        key("b", "group", "Group by", "Choose what the columns are grouped by", show=True, name="group"),
    ]
    DEFAULT_CSS = "CompareScreen Preview { height: 1fr; }"

    def __init__(self, link: Link, actions: CompareActions) -> None:
        super().__init__()
        self.subject: Subject = "runs" if "runs" in link.args else "sessions"
        self.keys: list[int] = list(dict.fromkeys(link.args[self.subject]))
        self.actions, self.preview = actions, Preview()
        self.by: By = "auto"
        self.pinned: int | None = None
        self.diff = False
        self.comparison: Comparison | None = None

    def body(self) -> ComposeResult:
        yield self.preview

    def selection(self) -> str | None:
        return self.actions.markdown(self.comparison, self.diff) if self.comparison else None

    def reload(self) -> None:
        query = partial(self.actions.compare, self.subject, list(self.keys), self.by, self.pinned)
        self.fetch(self.preview, query if self.keys[1:] else lambda: None, self._show)

    def _show(self, comparison: Comparison | None) -> None:
        self.comparison = comparison
        self.refresh_bindings()
        if comparison is None:
            press = hinted("Press {c} to add one.")
            self.preview.show("Compare", "", f"A comparison needs two {self.subject}.", press)
            return
        lines = [
            Content("").join(plain(text, STYLES.get(tone, "")) for text, tone in line)
            for line in lay_out(comparison.grids(diff=self.diff), self.preview.text_width)
        ]
        remarks = [
            f"{BEST} marks the best value in a row. y copies all this as Markdown.",
            *comparison.remarks(),
        ]
        about = [
            f"{len(comparison.sides)} {self.subject}",
            comparison.by and f"by {comparison.by}",
            f"word diff from {comparison.sides[0].label}" if self.diff else None,
        ]
        title = joined(["Compare", *(part and plain(part, f"not bold {MUTED}") for part in about)])
        self.preview.show(title, *lines, *(plain(remark, MUTED) for remark in remarks), subject=self.subject)

    def on_preview_resized(self) -> None:
        if self.comparison:
            self._show(self.comparison)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("reference", "word_diff", "group"):
            return self.comparison is not None
        return super().check_action(action, parameters)

    def action_word_diff(self) -> None:
        self.diff = not self.diff
        self._show(self.comparison)

    def action_columns(self) -> None:
        def ask(found: dict[int, str]) -> None:
            options = {
                key: plain("✓ " if key in self.keys else "  ", f"bold {ACCENT}") + plain(found[key])
                for key in (*self.keys, *found)
                if key in found
            }
            self.app.push_screen(PickColumn("Add or drop a column", options), self._toggle)

        self.fetch(None, partial(self.actions.candidates, self.subject, list(self.keys)), ask, "pick")

    def _toggle(self, key: int | None) -> None:
        if key in self.keys:
            self.keys.remove(key)
            self.pinned = None if self.pinned == key else self.pinned
        elif key is not None and len(self.keys) >= MOST_COLUMNS:
            self.tell(f"At most {MOST_COLUMNS} {self.subject} can be compared at once.")
        elif key is not None:
            self.keys.append(key)
        self.reload()

    def action_reference(self) -> None:
        def pin(key: int | None) -> None:
            if key is not None:
                self.pinned = None if key == NOBODY else key
                self.reload()

        def ask(found: dict[int, str]) -> None:
            options = {NOBODY: "None: use the live text"} | {k: found[k] for k in self.keys if k in found}
            self.app.push_screen(PickColumn("Pin the reference", options, self.pinned), pin)

        self.fetch(None, partial(self.actions.candidates, self.subject, list(self.keys)), ask, "pick")

    def action_group(self) -> None:
        def group(by: By | None) -> None:
            self.by = by or self.by
            self.reload()

        traits = self.comparison.sides[0].traits if self.comparison else {}
        options = {by: by for by in get_args(By) if by == "auto" or by in traits}
        self.app.push_screen(Pick("Group by", options, self.by), group)
