from tests.ax_tui.improve import stories_spoken, stories_thin, stories_varied  # noqa: F401
from tests.ax_tui.improve.histories import NO_PYTEST, WITH_UV, proposals, repeat
from tests.ax_tui.improve.stacks import STORIES, tell


def test_each_planted_problem_yields_one_proposal_that_names_it_and_noise_yields_none(home, refresh):
    for project, (story, _, sessions) in STORIES.items():
        tell(home, project, story, sessions)
    refresh()
    wrong = {}
    for project, (_, words, _) in STORIES.items():
        said = [f"{each.title} {each.wording().text}".lower() for each in proposals(project)]
        if len(said) != bool(words) or not all(word.lower() in said[0] for word in words):
            wrong[project] = said
    assert wrong == {}
    assert [each.sessions for name in ("python3", "compose", "no_jq") for each in proposals(name)] == [5] * 3


def test_an_edit_to_the_guidance_changes_what_a_proposal_is_an_exception_to(home, refresh):
    guidance = home / "shop/CLAUDE.md"
    guidance.parent.mkdir()
    repeat(home, [NO_PYTEST, WITH_UV], cwd=guidance.parent)
    for line in ("Run `pytest` before you finish.", "Always run `pytest`.", None):
        refresh()
        guidance.write_text(line or "Be brief.")
        refresh()
        assert [each.beside for each in proposals()] == [line]
