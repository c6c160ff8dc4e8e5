"""The cases that one proposal cites, each a step from its transcript."""

from textual.app import ComposeResult

from models import clock, formats
from models.views.registry import Column, Link, Result, Row
from screens.base import AxScreen
from screens.proposal_text import case
from screens.results import ResultTable
from widgets.panes import Panes, Preview
from widgets.styled import MUTED, labelled, plain, prose

COLUMNS = (
    Column("at", "time", "When"),
    Column("text", title="Case"),
    Column("worked", title="Then worked"),
    Column("error"),
)
MOST_COLUMNS = 3  # the preview has the rest


class EvidenceScreen(AxScreen):
    NAME = "evidence"
    FILTER = "Filter cases"
    SCOPED = False

    def __init__(self, proposal: Row) -> None:
        super().__init__()
        self.proposal = proposal
        self.table, self.preview = ResultTable(f"Cases: {prose(proposal['title']).plain}"), Preview()
        self.panes = Panes(self.table, self.preview)

    def body(self) -> ComposeResult:
        yield self.panes

    def reload(self) -> None:
        cited = self.proposal["evidence"]
        rows = [{**one, "at": one["at"] and clock.parse_time(one["at"]), "_key": one["ref"]} for one in cited]
        filled = [column for column in COLUMNS if any(row[column.key] for row in rows)]
        columns = filled[:MOST_COLUMNS]
        result = Result(rows, max(0, self.proposal["frequency"] - len(rows)), columns=columns)
        self.table.show_result(result, "It cites no case.", self.filter, opens=_transcript)

    def on_table_highlighted(self) -> None:
        self.panes.list_alone(self.table.row is None)
        if row := self.table.row:
            session = row["session"] and formats.short_id(row["session"])
            about = labelled([("Time", formats.moment(row["at"])), ("Session", session)])
            hint = plain("\nenter opens the transcript there.", MUTED) if session else None
            lines = case(row, self.preview.text_width)
            self.preview.show(row["kind"].capitalize(), *lines, "", about, hint, subject=row["ref"])

    def on_preview_resized(self) -> None:
        self.on_table_highlighted()

    def on_table_opened(self) -> None:
        if link := self.table.link:
            self.open_link(link)
        else:
            self.panes.to_preview()


def _transcript(row: Row) -> Link | None:
    return Link("transcript", {"id": row["session"], "seq": row["seq"]}) if row["session"] else None
