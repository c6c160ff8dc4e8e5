import shlex
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.shell import is_verification, normalised, runs, segments


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd app && CI=1 uv run pytest -q", "pytest"),
        ("sudo -u web env A=1 timeout -s KILL 30 nohup git -C repo push origin", "git push"),
        ("bash -lc 'cd x; npx -y vitest@2 run'", "vitest"),
        ("/usr/bin/python3.12 -u -m mypy src", "mypy"),
        ("python3 script.py -m x", "python"),
        ("tracer bun run test 2>&1 | tail -5", "bun run test"),
        ("tracer proxy gh pr view 3", "gh pr"),
        ("tracer ls -la", "ls"),
        ("vault exec prod -- ./deploy now", "deploy"),
        ("secrets run --env dev -- npm test", "npm test"),
        ("fnm exec 24 -- corepack pnpm run check", "pnpm run check"),
        ("uv run pytest -- x", "pytest"),
        ("pm2 ls", "pm2"),
        ("man git", "man"),
        ("pkill node", "pkill"),
        ("choco install git", "choco"),
        ("tool --lang python", "tool"),
        ("git log -3; cp a b && git checkout x && go vet . && go test ./... | tail", "go test"),
        ("git add . && git commit -m x && git status", "git commit"),
        ("mkdir -p a && cp b a", "cp"),
        ("cat data | python -c 'x'", "python"),
        ("cat a | grep b", "cat"),
        ("pnpm --filter web lint", "pnpm lint"),
        ("echo '== a ==' && export X=1; source .venv/bin/activate\nmake -C src all", "make all"),
        ("VERSION=$(git describe) && cargo +nightly build", "cargo build"),
        ("for f in a b; do wc -l $f; done", "wc"),
        ("# a comment; rm x\nls", "ls"),
        ("cd C:\\Users\\dev; C:\\Go\\bin\\go.exe test ./...", "go test"),
        ('$env:BIN = "D:\\app.exe"; fnm exec --using 22 corepack pnpm test', "pnpm test"),
        ("bun src/index.ts", "bun"),
        ("command -v jq", "command"),
        ("cd x && echo hi", "echo"),
        ("cd x", "cd"),
        ("env", "env"),
        ("A=1", ""),
        ("", ""),
    ],
)
def test_normalised(command, expected):
    assert normalised(command) == expected


@pytest.mark.parametrize(
    "command",
    [
        "git push",
        "make && git -C repo push origin",
        "(cd x; git push) | tee log",
        'echo "$(git push)"',
        "echo `git push`",
        "sudo bash -c 'git push'",
        "eval 'git push'",
        "cat <<EOF > f\nit's text\nEOF\ngit push",
        "cat <<EOF > f\r\ntext\r\nEOF\r\ngit push\r\n",
        "git commit -m \"$(cat <<'EOF'\nDon't (ever) \"x\nEOF\n)\" && git push",
        "if true; then git push; fi",
        "git \\\n  push",
        "case $x in a) ls;; b) git push;; esac",
        "go() { git push; }",
        "echo $((1 << 2))\ngit push",
        "diff <(git push) b",
        "echo a#b; git push",
        "ls | xargs -n 1 git push",
    ],
)
def test_a_real_command_is_found(command):
    assert runs(command, "git", "push")


@pytest.mark.parametrize(
    "command",
    [
        "echo git push",
        "git commit -m 'then; git push'",
        'grep "a && git push" notes',
        "cat <<'EOF'\ngit push\nEOF",
        "git commit -m \"$(cat <<'EOF'\ngit push\nEOF\n)\"",
        "ls # && git push",
        "git stash push",
        "git log --grep push",
        "echo '$(git push)'",
        'echo "\\$(git push)"',
        "steps=(git push)",
    ],
)
def test_a_mention_is_not(command):
    assert not runs(command, "git", "push")


def test_runs_reads_options_and_wrappers():
    assert runs("rm -f -r a /", "rm", "-rf", "/")
    assert runs("git push origin --force=yes", "git push", "--force")
    assert not runs("git push --force-with-lease", "git", "push", "--force")
    assert not runs("git commit -m --no-verify", "git", "commit", "--no-verify")
    assert all(runs("tracer uv run pytest", *asked) for asked in (["tracer"], ["uv", "run"], ["pytest"]))


def test_a_segment_has_its_parts():
    _, test, tail, _, inner, after = segments(
        "cd app && CI=1 sudo uv run pytest -q >log 2>&1 | tail; (cd sub && ls) || cat <<E\nbody\nE"
    )
    assert (test.env, test.wrappers, test.words) == ({"CI": "1"}, ["sudo", "uv run"], ["pytest", "-q"])
    assert (test.redirects, test.then, test.cwd) == ([(">", "log"), ("2>&", "1")], "|", "app")
    assert (tail.then, inner.cwd, inner.then) == (";", "app/sub", "||")
    assert (after.cwd, after.heredoc) == ("app", "body\n")


@pytest.mark.parametrize(
    "command",
    ["git add . && npm run type-check", "go vet ./...", "make", "./run_tests.sh", "yarn test:unit",
     "pnpm tsc", "ruff format --check .", "./gradlew :app:test", "cargo fmt --check",
     "python manage.py test"],
)  # fmt: skip
def test_verification(command):
    assert is_verification(command)


@pytest.mark.parametrize(
    "command",
    ["cat test.py", "test -f x", "git checkout test", "gh pr checks", "ruff format .", "pytest --version",
     "npm install jest", "echo 'npm test'", "mkdir build", "python test_idea.py", "go run ./build"],
)  # fmt: skip
def test_not_verification(command):
    assert not is_verification(command)


PIECES = [
    *"'\"\\$`;&|()<>{}#=\n\r \t-0",
    "$(",
    "<<",
    "E",
    "bash -c ",
    "eval ",
    "cd ",
    "sudo ",
    "case ",
    "esac",
]
PIECES += ["case ", "esac", "uv run ", "timeout ", "python -m ", "git ", "make ", "İ", "\0", "mise x "]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text())
def test_any_text_is_read(text):
    assert len(segments(text)) <= len(text)
    assert isinstance(normalised(text), str)
    assert not runs(text, "absent", "-x", "y")
    assert is_verification(text) in (True, False)


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), max_size=5))
def test_quoted_words_come_back_whole(words):
    assert [s.words for s in segments(shlex.join(["show", *words]))] == [["show", *words]]


@pytest.mark.parametrize("piece", ["(", "$(", '"$(', "`", "sudo ", "eval ", "cd a;", "<<E\n", 'sh -c "$('])
def test_nesting_is_bounded(piece):
    assert len(segments(piece * 3000)) <= 3000


def test_it_imports_nothing_heavy():
    code = "import sys; old = set(sys.modules); import ingest.shell; print(*set(sys.modules) - old)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "ingest.shell" in loaded.split()
    assert not {"typing", "dataclasses", "pathlib", "peewee"} & set(loaded.split())
