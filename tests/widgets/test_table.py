from textual.app import App

from widgets.columns import TableColumn
from widgets.table import Table

COLUMNS = [TableColumn("name", "Name", 20)]


class Holder(App):
    def __init__(self):
        super().__init__()
        self.table, self.opened, self.asked = Table(), [], set()

    def compose(self):
        yield self.table

    def show(self, keys, **options):
        self.table.show(COLUMNS, keys, lambda key: self.asked.add(key) or [f"row {key}"], **options)

    def on_table_opened(self):
        self.opened.append(self.table.selected)


async def test_it_draws_only_the_rows_in_sight():
    app = Holder()
    async with app.run_test(size=(40, 11)) as pilot:
        app.show(range(100_000))
        await pilot.press("pagedown", "j", "enter", "G", "k", "enter", "g", "k", "enter")
        assert app.opened == [11, 99_998, 0]
        assert 99_999 in app.asked and len(app.asked) < 50


async def test_a_click_selects_and_a_double_click_opens():
    app = Holder()
    async with app.run_test(size=(40, 11)) as pilot:
        app.show(range(3), detail=True)
        await pilot.click(offset=(3, 4))
        await pilot.click(offset=(3, 9))
        assert (app.table.selected, app.opened) == (1, [])
        await pilot.click(offset=(3, 5), times=2)
        assert app.opened == [2]


async def test_when_the_selected_row_goes_its_neighbour_takes_over():
    app = Holder()
    async with app.run_test() as pilot:
        app.show("abc")
        await pilot.press("j")
        app.show("ac")
        assert app.table.selected == "c"
        app.show("a")
        assert app.table.selected == "a"
