"""A unified diff in the theme's colours."""

from itertools import pairwise

from textual.content import Content
from textual.widgets import Static

from widgets.styled import BAD, GOOD, MUTED, plain, stacked

STYLES = {"+": GOOD, "-": BAD, "@": MUTED, "\\": MUTED}


def diff_styles(diff: str) -> list[tuple[str, str]]:
    """Each line with its style."""
    lines = diff.replace("\r\n", "\n").removesuffix("\n").split("\n")
    styles = [STYLES.get(line[:1], "") for line in lines]
    for number, (line, following) in enumerate(pairwise(lines)):
        # A removed line may itself start with "--"; file names come as a pair.
        if line.startswith("--- ") and following.startswith("+++ "):
            styles[number] = styles[number + 1] = "bold"
    return list(zip(lines, styles, strict=True))


def diff_lines(diff: str) -> list[Content]:
    return [plain(line, style) for line, style in diff_styles(diff)]


def diff_text(diff: str) -> Content:
    """For a preview that has more in it than the diff."""
    return stacked(diff_lines(diff))


class Diff(Static):
    def __init__(self, diff: str = "", *, id: str | None = None) -> None:
        super().__init__(diff_text(diff), id=id)

    def show(self, diff: str) -> None:
        self.update(diff_text(diff))
