from ax_tui.demo.codex import CodexSession
from ax_tui.demo.repository import GitRepository
from ax_tui.improve.detectors import examine, stage
from models.evidence import Session
from models.improve import Proposal
from models.retros import Retro
from tests.ax_tui.improve.histories import NO_PYTEST, WITH_UV, edit, play, proposals, repeat, rules, session


def titles(projects):
    return {project: [proposal.title for proposal in proposals(project)] for project in projects}


def missed(old):
    return lambda made: made.edit("main.go", old, "x", error="String to replace not found in file.")


def stray(made):
    made.shell("cd api && ls")
    made.cwd += "/api"
    made.shell("git add api/main.go", "fatal: pathspec 'api/main.go' did not match any files", exit_code=128)


def refused(made):
    said = "Permission to use Bash with command terraform apply has been denied."
    made.tool("Bash", {"command": "terraform apply"}, said, error=True)


FAILURES = {
    "program": ([("ls | jq .", "bash: jq: command not found")], ["`jq` is not installed"]),
    "script": (
        [("pnpm run e2e", "ERR_PNPM_NO_SCRIPT Missing script: e2e")],
        ["`pnpm run e2e` does not exist"],
    ),
    "option": ([("date -d today", "date: illegal option -- d")], ["`date -d` is not supported here"]),
    "module": (
        [("python x.py", "ModuleNotFoundError: No module named 'pandas'")],
        ["The module `pandas` is missing"],
    ),
    "variable": ([("make seed", "Error: DATABASE_URL is not set")], ["`make seed` needs `DATABASE_URL`"]),
    "path": (
        [("./scripts/ci.sh", "bash: ./scripts/ci.sh: No such file or directory")],
        ["`scripts/ci.sh` does not exist"],
    ),
    "daemon": (
        [("docker build .", "Cannot connect to the Docker daemon. Is the docker daemon running?")],
        ["`docker build .` cannot run here"],
    ),
    "skill": (
        [lambda made: made.tool("Skill", {"skill": "deploy"}, "Unknown skill: deploy", error=True)],
        ["There is no `deploy` skill"],
    ),
    "refused": ([refused], ["`terraform apply` is refused here"]),
    "drift": ([stray], ["An earlier `cd` makes later paths miss"]),
    "tabs": ([missed("\tif err != nil {")], ["Edits miss in files indented with tabs"]),
    "no-tabs": ([missed("    return 1")], []),
    "then-written": (
        [("cat plan.md", "cat: plan.md: No such file or directory"), lambda made: made.write("plan.md", "x")],
        [],
    ),
    "rate-limit": ([("gh pr list", "HTTP 403: API rate limit exceeded")], []),
    "declined": ([lambda made: made.decline("git push")], []),
}


def test_a_specific_failure_without_a_shared_fix_is_named(home, refresh):
    for project, (calls, _) in FAILURES.items():
        repeat(home, calls, project)
    for number in range(4):
        play(
            session(home, number, "general"),
            (f"cat {number}x.md", f"cat: {number}x.md: No such file or directory"),
        )
    refresh()
    assert titles([*FAILURES, "general"]) == {name: found for name, (_, found) in FAILURES.items()} | {
        "general": []
    }
    assert "for the owner" in proposals("refused")[0].hypothesis


# What was typed in each session, and the words that the rule should quote.
CORRECTIONS = {
    "tool": (
        ["no, use pnpm", "Why are you using npm? This repo is on pnpm.", "pnpm please, not npm"],
        "pnpm",
    ),
    "languages": (
        ["usa poetry, no pip", "pipじゃなくてpoetryを使って", "Bitte benutze poetry statt pip"],
        "poetry",
    ),
    "comments": (["don't add comments", "Stop adding comments everywhere", "no comments please"], "comments"),
    "style": (
        [
            "why didn't you add type hints?",
            "Always put type hints on new functions.",
            "you forgot the type hints again",
        ],
        "Always put type hints on new functions.",
    ),
    "asking": (
        [
            "don't commit without asking",
            "Never commit without asking me first",
            "I said don't commit before asking",
        ],
        "commit without asking",
    ),
    "terse": (["no emojis in commit messages", "Stop putting emoji in them", "drop the emojis"], "emoji"),
    "dutch": (["gebruik pnpm, geen npm", "använd pnpm istället för npm", "użyj pnpm zamiast npm"], "pnpm"),
    "japanese": (
        ["コメントは書かないでください", "コメントを追加しないで", "不要なコメントはやめてください"],
        "コメント",
    ),
    "chinese": (["不要写注释", "请不要加注释", "别写注释了"], "注释"),
    "french": (["pas de mocks dans les tests", "N'utilise pas de mocks", "jamais de mocks ici"], "mocks"),
}
CHATTER = {
    "bugs": ["still doesn't work", "it still doesn't work!", "login still doesn't work"],
    "bare": ["no, that's wrong", "no, that's wrong", "No. Wrong, try again"],
    "tasks": [
        "no, the button should be blue",
        "the button is wrong, move it left",
        "actually make the button bigger",
    ],
    "unrelated": ["don't touch the header", "use a map here instead", "never mind, keep the footer"],
    "changed-mind": ["use yarn", "always use yarn", "don't use yarn"],
    "twice": ["use pnpm", "use pnpm", "looks good"],
    "urging": ["keep going"] * 3,
    "orders": ["commit please", "run pytest and ruff", "stop the dev server"] * 3,
    "nouns": ["don't change the tests", "use the tests in e2e", "only run the fast tests"],
    "mentions": ["install with pnpm and build", "pnpm test fails", "why is pnpm slow?"],
    "approvals": ["yes, go ahead", "yes, go ahead", "yes, go ahead"],
}


def say(home, project, texts):
    for number, text in enumerate(texts):
        session(home, number, project).shell("ls").reply("Done.").prompt(text).reply("Sure.")


def test_a_preference_in_three_sessions_becomes_a_rule_in_the_users_words(home, refresh):
    for project, (texts, _) in CORRECTIONS.items():
        say(home, project, texts)
    for project, texts in CHATTER.items():
        say(home, project, texts)
    refresh()
    found = rules(CORRECTIONS)
    assert {name: [words in rule for rule in found[name]] for name, (_, words) in CORRECTIONS.items()} == {
        name: [True] for name in CORRECTIONS
    }
    assert rules(CHATTER) == {project: [] for project in CHATTER}


def test_a_declined_call_and_its_reason_make_one_proposal(home, refresh):
    repeat(home, [lambda made: made.decline("npm install", "use pnpm"), "pnpm install"], "both")
    repeat(home, [lambda made: made.decline("git push", "never push, I do that myself")], "reason")
    refresh()
    assert titles(["both", "reason"]) == {
        "both": ["Use `pnpm`, not `npm`"],
        "reason": ["You keep saying `never push, I do that myself`"],
    }


def test_injected_text_is_no_correction(home, refresh):
    say(home, "shop", ["<task-notification>no, use pnpm, not npm</task-notification>"] * 3)
    refresh()
    assert proposals() == []


def release(home, project="shop", **options):
    for number, text in enumerate(
        ["cut a release", "Cut a release please", "cut a relaese", *["cut the release"] * 2]
    ):
        made = session(home, number, project, prompt=text, **options)
        play(made, "cat Cargo.toml", "cargo test --all", f"git tag v1.{number}", "git push --tags")


def test_a_request_with_the_same_steps_becomes_a_skill(home, refresh):
    release(home, kind=CodexSession)
    for number, command in enumerate(["make", "cargo build", "npm ci", "go vet", "tox"]):
        play(session(home, number, "varied", prompt="fix the build"), command, "git status")
    repeat(home, ["make", "git push"], "assent", times=5, prompt="continue")
    refresh()
    (found,) = proposals()
    assert (found.form, found.payload["name"], found.sessions) == ("skill", "cut-release", 5)
    assert "1. `cargo test --all`\n2. `git tag …`\n3. `git push --tags`" in found.wording().text


def test_a_skill_that_is_installed_is_no_longer_proposed(home, refresh):
    release(home)
    refresh()
    assert len(proposals()) == 1
    skill = home / ".claude/skills/cut-release/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: cut-release\ndescription: Releases.\n---\n")
    refresh()
    assert proposals() == []


def test_an_area_that_keeps_needing_fixes_gets_a_skill(home, refresh, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-03-05T00:00:00Z")
    repository = GitRepository(home / "shop")
    repository.commit("feat: add billing", {"src/billing/tax.py": "0"})
    for number in range(1, 4):
        repository.commit(f"fix: round tax {number}", {"src/billing/tax.py": str(number)})
    session(home, 0, cwd=repository.path).shell("ls")
    refresh()
    (found,) = proposals()
    assert (found.trigger, found.form, found.frequency) == ("fixes:src/billing", "skill", 3)
    assert "`src/billing/tax.py`" in found.wording().text
    assert [cited["text"] for cited in found.evidence] == [f"fix: round tax {n}" for n in (3, 2, 1)]


def test_edits_on_main_count_only_where_worktrees_are_used(home, refresh):
    for name in ("plain", "trees"):
        repository = GitRepository(home / name)
        repository.commit(f"Start {name}", {"app.py": "a = 1"})
        if name == "trees":
            repository.worktree(home / "trees-next", "next")
        repeat(home, [edit], times=2, cwd=repository.path)
        repeat(home, [edit], first=2, cwd=repository.path, branch="topic")
    refresh()
    assert [(p.project, p.trigger, p.sessions) for p in proposals()] == [("trees", "main-branch", 2)]


def write_retros(*failed):
    for found, text in zip(Session.select().order_by(Session.started_at), failed, strict=False):
        Retro.create(
            session_id=found.id, tried="x", failed=text, next="Reset the fixtures first", source="manual"
        )


def test_a_failure_in_retros_is_proposed_without_any_new_transcript(home, refresh):
    repeat(home, ["ls"])
    refresh()
    write_retros(
        "Stale database fixtures broke the suite twice", "the suite broke on stale fixtures", "A typo"
    )
    refresh()
    (found,) = proposals()
    assert (found.sessions, found.frequency) == (2, 3)
    assert "`Reset the fixtures first`" in found.wording().text


def test_retros_about_a_known_cause_join_its_proposal(home, refresh):
    repeat(home, [NO_PYTEST, WITH_UV])
    refresh()
    write_retros(*["pytest: command not found"] * 3)
    refresh()
    (found,) = proposals()
    assert [cited["kind"] for cited in found.evidence] == ["call"] * 3 + ["retro"] * 3


def test_the_order_of_reading_does_not_change_the_report(home, refresh, ax, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-04-01T00:00:00Z")
    errors = ["bash: pytest: command not found", "zsh: command not found: pytest"]
    for number in (5, 0, 3, 1, 4, 2):
        play(session(home, number), ("pytest", errors[number % 2]), "uv run pytest").prompt(
            "don't add comments"
        )
        refresh()
    piecemeal = ax.rows("improve", "list")
    monkeypatch.setenv("AX_DATA_DIR", str(home / "fresh"))
    assert len(piecemeal) == 2
    assert ax.rows("improve", "list") == piecemeal


def test_a_proposal_goes_when_its_evidence_does(home, refresh, ax):
    repeat(home, [NO_PYTEST, WITH_UV], "installed")
    repeat(home, [NO_PYTEST, WITH_UV], "forgotten")
    refresh()
    assert len(proposals()) == 2
    repeat(home, ["pytest -q"], "installed", first=3)
    assert ax("sessions", "forget", proposals("forgotten")[0].evidence[0]["session"], "--yes").status == 0
    refresh()
    assert proposals() == []


def test_a_rejected_proposal_stays_away_when_its_error_is_reworded(home, refresh, ax):
    repeat(home, [NO_PYTEST, WITH_UV])
    refresh()
    assert ax("improve", "reject", proposals()[0].id).status == 0
    repeat(home, [("pytest", "zsh: command not found: pytest"), "uv run pytest"], first=3, times=4)
    refresh()
    assert [(p.status, p.sessions) for p in Proposal.select()] == [("rejected", 7)]


def test_proposals_are_found_afresh_after_a_reset(home, ax):
    repeat(home, [NO_PYTEST, WITH_UV])
    (first,) = ax.rows("improve", "list")
    assert ax.json("improve", "reset", "--yes")["proposals"] == 1
    assert [row["id"] for row in ax.rows("improve", "list")] == [first["id"]]


def test_the_window_is_the_last_hundred_sessions_of_an_old_history(home, refresh):
    repeat(home, [NO_PYTEST, WITH_UV], first=-2000)
    repeat(home, ["ls"], times=97)
    refresh()
    assert [p.examined for p in proposals()] == [100]
    repeat(home, ["ls"], first=97, times=1)
    refresh()
    assert proposals() == []


def test_a_project_examined_before_its_calls_were_classified_is_examined_again(home, refresh):
    repeat(home, [NO_PYTEST, WITH_UV], times=2)
    refresh()
    repeat(home, [NO_PYTEST, WITH_UV], first=2, times=1)
    refresh(stages=frozenset(["claude", "proposals"]))
    assert proposals() == []
    refresh()
    assert len(proposals()) == 1


def test_only_projects_that_changed_are_examined_again(home, refresh, monkeypatch):
    examined = []
    monkeypatch.setattr(examine, "examine", lambda project: examined.append(project) or ([], []))
    monkeypatch.setattr(stage, "LARGE", 1)
    small, large = session(home, 0, "small"), session(home, 0, "large")
    session(home, 1, "large")
    refresh()
    refresh()
    assert examined == ["small", "large"]
    small.shell("ls")
    large.shell("ls")
    refresh()
    assert examined[2:] == ["small"]
    monkeypatch.setattr(stage, "PAUSE_SECONDS", 0)
    refresh()
    refresh()
    assert examined[3:] == ["large"]
