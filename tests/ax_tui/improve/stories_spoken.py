"""Preferences and routines, and work and talk that hold no lesson."""

from tests.ax_tui.improve.stacks import EDIT, STORIES, Said, story, traceback


def saying(*texts):
    return lambda n, x: ["git diff", Said(texts[n]), EDIT] if n < len(texts) else []


PREFERENCES = {
    "comments": (
        "No, don't add comments to the code.",
        "please remove those comments, I don't want comments everywhere",
        "Stop writing comments that explain the obvious",
        "too many comments again. drop them",
    ),
    "pnpm": ("no, we use pnpm here", "usa pnpm, no npm", "npmじゃなくてpnpmを使って", "Bitte pnpm statt npm"),
    "mock": (
        "Don't mock the database in these tests, use the real one",
        "no mocks for the database please",
        "I told you not to mock the DB. We have a test container for that.",
        "why are you mocking the database again?",
    ),
    "commit": (
        "Don't commit without asking me first",
        "I didn't ask you to commit. Never commit unless I say so",
        "stop committing on your own",
    ),
    "authored": (
        "Remove the Co-Authored-By line from the commit message",
        "no co-authored-by trailers please",
        "I said no Co-Authored-By in commits",
    ),
    "emoji": (
        "No emojis in the output please",
        "quita los emojis, nunca uses emojis",
        "Drop the emoji. I hate them.",
    ),
    "any": ("don't use `any`, type it properly", "No `any` types!", "again you used `any`. Use a real type"),
    "british": (
        "Use British spelling",
        "it's colour, not color. British English please",
        "again: British spelling in the docs",
    ),
    "Deutsch": (
        "Bitte antworte immer auf Deutsch",
        "Auf Deutsch bitte!",
        "Nein, schreib auf Deutsch, nicht auf Englisch",
    ),
    "中文": ("请用中文回答", "不要用英文，用中文", "说了多少次了，注释要用中文"),
    "push": (
        "don't push to main",
        "Never push directly to main, open a PR",
        "you pushed to main again!! always use a branch",
    ),
    "named export": (
        "We use named exports here",
        "no default exports, use named exports",
        "Prefer named exports over default ones",
    ),
    "logger": (
        "use the logger instead of print",
        "No print statements, we have a logger for that",
        "Replace those print calls with logger.info, like everywhere else",
    ),
}
STORIES |= {
    f"says_{number}": (saying(*texts), (word,), 5) for number, (word, texts) in enumerate(PREFERENCES.items())
}


@story("npm version", "npm publish", "git push", sessions=6)
def release(n, x):
    ask = (
        "cut a release",
        "Cut a release please",
        "cut a new release",
        "ok, cut a release",
        f"cut release 1.{n}.0",
        "can you cut a release?",
    )
    return [Said(ask[n]), "npm test", f"npm version 1.{n}.0", "git push --follow-tags", "npm publish"]


@story("make build", "kubectl apply", sessions=6)
def deploy(n, x):
    steps = [
        "make build",
        f"docker push acme/app:{n}",
        "kubectl apply -f k8s/staging",
        "kubectl rollout status deploy/app",
    ]
    return [Said("deploy to staging"), *steps]


@story(sessions=9)
def quiet_red_then_green(n, x):
    failed = f"FAILED tests/test_{x}.py::test_total - AssertionError: assert 3 == 4\n1 failed, 8 passed"
    lint = f"src/{x}.py:3:1: F401 `os` imported but unused\nFound 1 error."
    return [
        *(("pytest -q", failed), f"pytest -q tests/test_{x}.py -k other", EDIT, "pytest -q"),
        *(("ruff check .", lint), "ruff check --fix .", (f"grep -rn {x}_id src", ""), f"grep -rni {x} src"),
    ]


@story(sessions=9)
def quiet_guessing(n, x):
    return [
        *((f"cat src/{x}.ts", f"cat: src/{x}.ts: No such file or directory"), f"cat src/{x}/index.ts"),
        *((f"ls {x}", f"ls: cannot access '{x}': No such file or directory", 2), f"ls src/{x}"),
        *(("git commit -m x", "nothing to commit, working tree clean"), "git status"),
        *(
            (f"git checkout {x}", f"error: pathspec '{x}' did not match any file(s) known to git"),
            f"git checkout -b {x}",
        ),
    ]


@story(sessions=9)
def quiet_passing_trouble(n, x):
    return [
        *(("npm install", "npm error code ECONNRESET\nnpm error network aborted"), "sleep 5", "npm install"),
        ("curl -s localhost:3000/health", "curl: (7) Failed to connect to localhost port 3000", 7),
        *("sleep 3", "curl -s localhost:3000/health"),
        *(
            ("npx jest", f"FAIL src/{x}.test.ts\nTests: 1 failed, 4 passed"),
            "git stash",
            "npx jest",
            "git stash pop",
        ),
    ]


@story(sessions=9)
def quiet_scripts_being_written(n, x):
    error = traceback(f"KeyError: '{x}'")
    return [
        *((f"python3 -c 'print(load()[\"{x}\"])'", error), "python3 -c 'print(load().keys())'"),
        *(
            ("cargo build", f"error[E0425]: cannot find value `{x}` in this scope", 101),
            "cargo check -p core",
            EDIT,
            "cargo build",
        ),
        *((f"gh pr view {n}", "no pull requests found"), "gh pr list"),
    ]


@story(sessions=9)
def quiet_stricter_wrapper(n, x):
    found = "src/a.ts:1:1: error no-unused-vars\nFound 1 error."
    return [("slim lint bun run lint | tail -5", found), "bun run lint 2>&1 | tail -30"]


@story(sessions=9)
def quiet_moving_on(n, x):
    return [
        *(("gh pr merge --squash", "no pull requests found"), "git push", f"gh pr create --title {x}"),
        *((f"python3 {x}.py", traceback(f"ImportError: No module named {x}lib")), f"pip install {x}lib"),
        f"python3 {x}.py",
        *((f"curl -f localhost/{x}", "curl: (22) The requested URL returned error: 404", 22), "make routes"),
        f"curl -f localhost/api/{x}",
        *(("grep -n Total old.go", "grep: old.go: Is a directory", 2), "grep -n Sum new.go"),
    ]


@story(sessions=9)
def quiet_talk(n, x):
    texts = (
        "no, the button should be blue",
        "That's wrong, the test still fails",
        "don't change the header, only the footer",
        "No, use the other endpoint for this test",
        "it still doesn't work",
        "yes do that",
        "keep the old name for that test",
        "no that's not the file I meant",
        "don't worry about the footer, it still doesn't work",
    )
    return [Said(texts[n]), EDIT, Said("continue"), "npm test", "npm run lint", Said("looks good, thanks")]
