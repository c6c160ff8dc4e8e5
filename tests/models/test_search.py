import pytest

from models.search import indexed


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a → b — café", "a → b — café"),
        ("fix服务now", "fix 服  务 now"),
        ("\u0dff\u0e00\u0eff\u0f00", "\u0dff \u0e00  \u0eff \u0f00"),
        ("\U0003134f\U00031350", " \U0003134f \U00031350"),
        ("か\u3099", " が "),
    ],
)
def test_the_text_by_which_stored_indexes_delete_stays_the_same(text, words):
    assert indexed(text) == words
