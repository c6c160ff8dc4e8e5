import pytest
from textual.command import CommandList
from textual.widgets import Input, OptionList

from screens.dialogs import Ask, Confirm, Pick

FRUIT = {"a": "apple", "b": "banana", "c": "cherry"}


@pytest.mark.parametrize(
    ("dialog", "before", "keys", "answer"),
    [
        (lambda: Pick("Fruit", FRUIT), [], ["c", "h", "enter"], "c"),
        (lambda: Pick("Fruit", FRUIT), [], ["enter", "enter"], "a"),
        (lambda: Pick("Fruit", FRUIT), [], ["escape", "escape"], None),
        (lambda: Ask("Name", value="pear"), [], ["enter", "enter"], "pear"),
        (lambda: Confirm("Sure?"), ["tab"], ["enter", "enter"], True),
    ],
)
async def test_keys_that_arrive_together_give_one_answer(open_app, dialog, before, keys, answer):
    async with open_app() as user:
        below, answers = user.screen, []
        user.app.push_screen(dialog(), answers.append)
        await user.settle()
        await user.press(*before)
        await user.burst(*keys)
        assert answers == [answer] and user.screen is below


async def test_a_choice_stands_when_the_list_is_narrowed_right_behind_it(open_app):
    async with open_app() as user:
        pick, answers = Pick("Fruit", FRUIT, "b"), []
        await user.app.push_screen(pick, answers.append)
        await user.settle()
        pick.query_one(OptionList).action_select()
        pick.on_input_changed(Input.Changed(pick.query_one(Input), "cherry"))
        await user.settle()
        assert answers == ["b"]


async def open_palette(user, text):
    await user.press("colon")
    await user.type(text)
    await user.until(lambda: user.screen.query_one(CommandList).option_count == 1)
    await user.settle()


async def test_the_palette_closes_once(open_app):
    async with open_app() as user:
        below = user.screen
        await open_palette(user, "rescan")
        await user.burst("enter", "enter", "enter")
        assert user.screen is below


async def test_the_palette_does_not_page_a_list_that_is_not_drawn(open_app):
    async with open_app() as user:
        await open_palette(user, "rescan")
        found = user.screen.query_one(CommandList)
        found.display = False
        await user.settle()
        found.clear_options().add_option("late").highlighted = 0
        await user.press("pageup", "escape")
        assert user.screen.NAME == "sessions"


async def test_the_list_of_themes_starts_on_the_one_in_use(open_app):
    async with open_app() as user:
        await open_palette(user, "ax: theme")
        await user.press("enter", "down", "enter")
        assert user.app.theme == "textual-light"
