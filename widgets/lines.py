"""What the table and the transcript share: a pane that draws only the lines in sight."""

from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style

from widgets.keys import MOVES
from widgets.styled import MUTED, Text, plain, to_strip

NOTICE_WIDTH = 76


class Lines(ScrollView, can_focus=True, inherit_bindings=False):
    """A subclass sets `virtual_size` and implements `draw` and the actions of MOVES."""

    BINDINGS = [*MOVES]
    ALLOW_SELECT = False
    COMPONENT_CLASSES = {"lines--cursor"}
    DEFAULT_CSS = """
    Lines {
        overflow-x: hidden;
        background: $background;
        & > .lines--cursor { background: $foreground 10%; }
        &:focus > .lines--cursor { background: $primary 35%; }
        &:light:focus > .lines--cursor { background: $primary 16%; }
        /* A terminal's own colours cannot be blended, and solid ones would hide the text. */
        &:ansi > .lines--cursor { text-style: bold underline; background: transparent !important; }
    }
    """

    def __init__(self, title: Text = "", *, id: str | None = None) -> None:
        super().__init__(id=id, classes="pane")
        self.notice: Content | None = plain("Loading…", MUTED)
        self.set_title(title)

    def set_title(self, title: Text) -> None:
        self.border_title = plain(title)

    def say(self, notice: Text) -> None:
        """Show a message in place of the content: loading, empty, no match or an error."""
        self.notice = plain(notice)
        self.virtual_size = Size(0, 0)
        self.refresh()

    @property
    def line_width(self) -> int:
        return self.scrollable_content_region.width

    @property
    def cursor_style(self) -> Style:
        return self.get_visual_style("lines--cursor")

    def draw(self, y: int) -> Strip:
        raise NotImplementedError

    def blank(self) -> Strip:
        return Strip.blank(self.line_width, self.visual_style.rich_style)

    def render_line(self, y: int) -> Strip:
        if self.notice is None:
            return self.draw(y)
        lines = wrapped(self.notice, min(NOTICE_WIDTH, self.line_width - 4))
        place = y - max(0, (self.size.height - len(lines)) // 3)
        if not 0 <= place < len(lines):
            return self.blank()
        margin = (self.line_width - max(line.cell_length for line in lines)) // 2
        return to_strip(self, lines[place].pad_left(margin), self.line_width)


def wrapped(text: Content, width: int) -> list[Content]:
    """Broken at spaces where it can be, so that no line is wider."""
    width = max(width, 4)
    lines = []
    for line in text.split("\n", allow_blank=True):
        lines += [line] if line.cell_length <= width else [part.rstrip() for part in line.wrap(width)]
    return lines
