from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from textual.app import App

from widgets.choices import Choices
from widgets.columns import GAP, TableColumn, fit
from widgets.diff import diff_lines
from widgets.entries import Entry, lay_out, styled, wrap
from widgets.styled import BAD, GOOD, fitted

COLUMNS = [
    TableColumn("when", "When", 5, keep=1),
    TableColumn("title", "Title", 60, least=20, keep=2),
    TableColumn("calls", "Calls", 6),
    TableColumn("cost", "Cost", 7),
]
TEXT = st.text("ab [/]\n\t\r\x1b語é", max_size=200)


def test_columns_shrink_and_then_give_way_from_the_right():
    assert fit(COLUMNS, 100) == {0: 5, 1: 76, 2: 6, 3: 7}
    assert fit(COLUMNS, 44) == {0: 5, 1: 20, 2: 6, 3: 7}
    assert fit(COLUMNS, 43) == {0: 5, 1: 28, 2: 6}
    assert fit(COLUMNS, 10) == {1: 10}


def test_no_text_is_cut_for_an_extra_column():
    columns = [TableColumn("id", "Id", 16, extra=True), COLUMNS[1]]
    assert fit(columns, 78) == {0: 16, 1: 60}
    assert fit(columns, 77) == {1: 77}
    assert fit(columns[:1], 10) == {0: 16}


@given(st.integers(1, 300))
def test_columns_fill_the_room_exactly(room):
    widths = fit(COLUMNS, room)
    assert sum(widths.values()) + GAP * (len(widths) - 1) == room


def test_the_rest_of_a_list_item_hangs_below_its_first_word():
    assert wrap("  - one two three four", 14) == ["  - one two", "    three four"]


@given(st.text("ab [/]\n語é", max_size=200), st.integers(8, 40))
def test_wrapping_loses_nothing_and_fits(text, width):
    lines = wrap(text, width)
    assert "".join("".join(lines).split()) == "".join(text.split())
    assert max(map(cell_len, lines)) <= width


@given(
    st.sampled_from(["prompt", "reply", "call", "aside", "rule"]), TEXT, TEXT, st.booleans(), st.booleans()
)
def test_no_entry_sends_a_control_character_to_the_terminal(kind, text, more, failed, unfolded):
    entry = Entry(
        "1", kind, text, more, status="error" if failed else "ok", note=more, output=more, diff=text
    )
    lines = lay_out(entry, 60, unfolded)
    assert lines and all(fitted(styled(entry, line, 60, unfolded), 60).plain.isprintable() for line in lines)


def test_a_diff_tells_file_names_from_changed_lines():
    lines = diff_lines("--- a/x.sql\r\n+++ b/x.sql\r\n--- a comment\r\n+new\r\n")
    assert [line.spans[0].style for line in lines] == ["bold", "bold", BAD, GOOD]


async def test_an_entry_that_the_scrollbar_makes_wrap_keeps_its_rule():
    class Listed(App):
        def compose(self):
            yield Choices()

    async with Listed().run_test(size=(40, 12)) as pilot:
        choices = pilot.app.query_one(Choices)
        widest = choices.content_region.width
        choices.show([(n, "x" * (widest - 2) + " y") for n in range(20)], ruled=True)
        await pilot.pause()
        lines = [choices.render_line(y).text.strip()[:1] for y in range(6)]
        assert lines == ["x", "y", "─"] * 2
