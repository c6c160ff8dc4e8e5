"""A unified diff in the theme's colours."""

from textual.content import Content
from textual.widgets import Static

from widgets.styled import BAD, GOOD, MUTED, plain, stacked


def diff_lines(diff: str) -> list[Content]:
    lines = diff.replace("\r\n", "\n").removesuffix("\n").split("\n")
    styled = []
    for number, line in enumerate(lines):
        # A removed line may itself start with "--"; file names come as a pair.
        pair = (
            lines[number : number + 2] if line.startswith("--- ") else lines[max(number - 1, 0) : number + 1]
        )
        if [name[:4] for name in pair] == ["--- ", "+++ "]:
            style = "bold"
        else:
            style = {"+": GOOD, "-": BAD, "@": MUTED, "\\": MUTED}.get(line[:1], "")
        styled.append(plain(line, style))
    return styled


def diff_text(diff: str) -> Content:
    """For a preview that has more in it than the diff."""
    return stacked(diff_lines(diff))


class Diff(Static):
    def __init__(self, diff: str = "", *, id: str | None = None) -> None:
        super().__init__(diff_text(diff), id=id)

    def show(self, diff: str) -> None:
        self.update(diff_text(diff))
