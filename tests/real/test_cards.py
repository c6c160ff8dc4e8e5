import json

import pytest

from tests.real.test_hooks import SETTINGS, THEIRS, agent, approve

RULE = "Never edit an applied migration, because teammates already ran it."
CARDS = {
    ".ax/cards/rules/migrations.md": f"---\ntitle: Database migrations\nscope: repo:acme\n---\n{RULE}\n",
    ".ax/cards/styles/tone.md": "---\ntitle: Tone\nbaseline: true\n---\nBASELINE be brief.\n",
}
RELEVANT, AGAIN, UNRELATED = "Change the database migration", "Is an applied migration safe?", "Name a colour"


def resumed(harness, prompt):
    if harness == "claude":
        return [*agent(harness, prompt), "--resume", "{session}"]
    return ["codex", "exec", "--json", "resume", "{session}", prompt]


@pytest.mark.parametrize("harness", SETTINGS)
def test_a_relevant_card_reaches_the_model_once_and_an_unrelated_prompt_gets_none(play, home, harness):
    steps = [
        ["ax", "cards", "install", "--providers", harness, "--yes"],
        approve(harness),
        agent(harness, UNRELATED),
        agent(harness, RELEVANT),
        resumed(harness, AGAIN),
        ["ax", "cards", "show", "rules/migrations", "--json"],
        ["ax", "hooks", "fires", "--json"],
        ["ax", "cards", "uninstall", "--yes"],
    ]
    script = {
        UNRELATED: [{"text": "Blue."}],
        RELEVANT: [{"text": "I will add one, because teammates already ran it."}],
        AGAIN: [{"text": "No."}],
    }
    played = play(steps, script, {**CARDS, SETTINGS[harness]: THEIRS})
    requests = [json.dumps(logged["request"]) for logged in played.requests]
    for prompt, times in (UNRELATED, 0), (RELEVANT, 1), (AGAIN, 1):
        fullest = max((request for request in requests if prompt in request), key=len)
        assert (fullest.count(RULE), fullest.count("BASELINE")) == (times, 1), prompt
    card, fires = map(json.loads, played.outputs[5:7])
    assert (card["injections"], card["referenced"], card["bucket"]) == (1, 0.5, "helpful")
    assert {fire["hook"] for fire in fires["rows"]} == {"cards-start", "cards-prompt", "cards-end"}
    assert {fire["verdict"] for fire in fires["rows"]} == {"allow", "inject"}
    assert (home / SETTINGS[harness]).read_text() == THEIRS
