"""Where the money went."""

from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Horizontal

from models import formats
from models.views.costs.overview import Overview, change, overview
from models.views.costs.summary import sessions_behind
from models.views.registry import Column, Link, Result, Row
from screens.base import AxScreen
from screens.results import ResultTable
from widgets.chart import MARK, Bar, Chart
from widgets.columns import TableColumn
from widgets.keys import key
from widgets.styled import ACCENT, MUTED, WARNING, Text, joined, plain
from widgets.table import Table

GROUPINGS = ("model", "project", "branch", "harness", "role", "session")
NOTHING = "No model requests were recorded."
SHARE_CELLS = 8
FEWEST_STEPS = 12

AMOUNTS = (Column("usd", "usd", "Cost"), Column("share", "ratio"), Column("tokens", "tokens"))
SESSION = (
    Column("usd", "usd", "Cost"),
    Column("title"),
    Column("project"),
    Column("started_at", "time", "When"),
)


class Figures(Table):
    """The totals, each with the sessions behind it."""

    rows: dict[str, Row] = {}

    def show_figures(self, rows: list[Row]) -> None:
        def cells(name: str) -> list[Text]:
            row = self.rows[name]
            style = WARNING if row["gap"] else "bold" if row is rows[0] else ""
            return [plain(name, style), plain(row["value"], style)]

        self.rows = {row["name"]: row for row in rows}
        columns = [
            TableColumn("name", "At list prices", 20, 8, descending=None),
            TableColumn("value", "", max(len(row["value"]) for row in rows), right=True, descending=None),
        ]
        self.show(columns, list(self.rows), cells)


class CostsScreen(AxScreen):
    NAME = "costs"
    FILTER = "Filter rows"
    AUTO_FOCUS = "#breakdown"
    BINDINGS = [
        key("b,right", "group(1)", "Group by", "Group by the next thing", show=True, name="group"),
        key("left", "group(-1)", "Group by previous", "Group by the previous thing", name="group_back"),
        key("tab", "app.focus_next", "Next pane", "Go to the next pane", show=True, name="next_pane"),
    ]
    DEFAULT_CSS = """
    CostsScreen {
        #upper { height: 42%; min-height: 11; max-height: 18; }
        #lower { height: 1fr; }
        Chart { width: 1fr; height: 1fr; }
        Figures { width: 34; height: 1fr; }
        #breakdown, #dearest { width: 1fr; height: 1fr; }
        &.-narrow #dearest, &.-empty #upper, &.-empty #dearest { display: none; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.chart, self.figures = Chart("Spend", _axis), Figures("Totals")
        self.breakdown = ResultTable("Breakdown", paint=_paint, id="breakdown")
        self.dearest = ResultTable("Dearest sessions", paint=_paint, id="dearest")
        self.by = GROUPINGS[0]
        self.found: Overview | None = None
        self._steps = 0

    def body(self) -> ComposeResult:
        yield Horizontal(self.chart, self.figures, id="upper")
        yield Horizontal(self.breakdown, self.dearest, id="lower")

    def reload(self) -> None:
        scope, steps = self.scope, max(FEWEST_STEPS, self.chart.room)
        self._steps = self.chart.room
        self.fetch(self, lambda: overview(scope, GROUPINGS, steps), self._show)

    def say(self, notice: Text) -> None:
        """One message in place of all the panes."""
        self.found = None
        self.add_class("-empty")
        self.breakdown.say(notice)
        self.breakdown.set_title("Costs")
        self.breakdown.border_subtitle = None
        self.breakdown.focus()

    def filter_changed(self) -> None:
        if self.found:
            self._show_tables(self.found)

    def _show(self, found: Overview) -> None:
        if not found.totals["requests"]:
            self.say(self.empty_notice(NOTHING))
            return
        self.found = found
        self.remove_class("-empty")
        self.figures.show_figures(found.figures)
        self._show_chart(found)
        self._show_tables(found)

    def _show_chart(self, found: Overview) -> None:
        trend, total = found.trend, found.totals["usd"]
        if not trend.steps:
            self.chart.say(plain("No request has a recorded time.", MUTED))
            return
        bars = []
        for step in trend.steps:
            before = f", before {formats.usd(step.previous)}" if trend.previous else ""
            bars.append(
                Bar(step.label, step.usd, step.previous, f"{step.name}: {formats.usd(step.usd)}{before}")
            )
        moved = change(total, trend.previous)
        title = joined(
            [f"Spend per {trend.unit}", formats.usd(total), moved and plain(moved, f"not bold {MUTED}")]
        )
        self.chart.show(title, bars, f"{MARK * 2} marks the period before" if trend.previous else "")

    def _show_tables(self, found: Overview) -> None:
        self.breakdown.heading = f"By {self.by}"
        for table, by in ((self.breakdown, self.by), (self.dearest, "session")):
            result = _compact(found.breakdowns[by], by)
            table.show_result(result, NOTHING, self.filter, opens=sessions_behind, subject=by)

    def on_table_highlighted(self) -> None:
        if self.found:
            choices = (plain(by, f"bold {ACCENT}" if by == self.by else MUTED) for by in GROUPINGS)
            self.breakdown.border_subtitle = joined(choices)

    def action_group(self, step: int) -> None:
        self.by = GROUPINGS[(GROUPINGS.index(self.by) + step) % len(GROUPINGS)]
        self.filter_changed()

    def on_chart_resized(self) -> None:
        if self.chart.room != self._steps and self.chart.size.width:
            self.outdate(urgent=True)

    def on_chart_opened(self) -> None:
        if self.found:
            self.open_link(self.found.trend.steps[self.chart.cursor].link)

    def on_table_opened(self, event: Table.Opened) -> None:
        table = event.table
        link: Link | None = (
            table.link if isinstance(table, ResultTable) else self.figures.rows[table.selected]["_link"]
        )
        self.open_link(link)

    def selection(self) -> str | None:
        if self.chart.has_focus and self.chart.bars:
            return self.chart.bars[self.chart.cursor].caption
        if self.figures.has_focus and (row := self.figures.rows.get(self.figures.selected)):
            return f"{row['name']}\t{row['value']}"
        return super().selection()


def _compact(result: Result, by: str) -> Result:
    """With the few columns that fit half a screen."""
    if by == "session":
        return replace(result, columns=SESSION)
    names = [column for column in result.columns or () if column.shown and column.kind == "text"]
    return replace(result, columns=[*names, *AMOUNTS, Column("sessions", "int")])


def _paint(column: Column, row: Row, text: str) -> Text:
    if column.key == "usd" and (row["unpriced_tokens"] or row["estimated_tokens"]):
        return plain(text if row["usd"] is None else f"≥{text}", WARNING)
    if column.key == "share" and row["share"] is not None:
        filled, half = divmod(round(row["share"] * SHARE_CELLS * 2), 2)
        bar = "━" * filled + "╸" * half
        return (
            plain(bar, "$primary") + plain("─" * (SHARE_CELLS - len(bar)), "$foreground 20%") + f"{text:>5}"
        )
    return text


def _axis(amount: float) -> str:
    return f"${amount:.2f}" if amount < 10 else f"${formats.short(amount)}"
