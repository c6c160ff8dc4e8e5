from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.derive.classify import Judge, outcome_of
from ingest.derive.command_lines import read_line
from ingest.derive.remotes import environment_of
from ingest.derive.signatures import command_work, roots_of, tool_work
from ingest.derive.words import Phrases

ROOTS = roots_of("/home/dev/shop")
TRACEBACK = 'Traceback (most recent call last):\n  File "<string>", line 1\nKeyError: 7'


def call(command, output, exit_code, **fields):
    usual = {"action": "shell", "status": "error" if exit_code else "ok", "refused_by": None}
    return SimpleNamespace(command=command, output=output, exit_code=exit_code, **usual | fields)


def verdict(stored):
    return Judge(None).verdict(stored, read_line(stored.command or ""))


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "expected"),
    [
        ("pytest", "FAILED is only printed here", 0, "success"),
        ("pytest | tail", "=== 4 passed, 0 failed in 1s ===", 0, "success"),
        ("pytest | tail", "=== 1 failed, 3 passed in 1s ===", 0, "expected_feedback"),
        ("tsc; echo done", "a.ts(1,2): error TS2304: Cannot find name 'x'.\ndone", 0, "expected_feedback"),
        ("go test ./...", "--- FAIL: TestCart (0.00s)", None, "expected_feedback"),
        ("hugo 2>&1 | tail", "zsh:1: command not found: hugo", 0, "environment_blocker"),
        ("cat -A a.txt | head", "cat: illegal option -- A", 0, "workflow_error"),
        ("cat ci.log | tail", "step 4\nFAILED test_cart.py::test_total\nerror: failed", 0, "success"),
        ("ls build | head || echo none", "ls: build: No such file or directory", 0, "success"),
        ("rg TODO src", "Exit code 1", 1, "search_miss"),
        ("cat a.py; grep -n x b.py", "raise OSError('permission denied')\n" * 30, 1, "search_miss"),
        ("grep x gone.py", "grep: gone.py: No such file or directory", 2, "workflow_error"),
        ("find gone", "find: gone: No such file or directory", 1, "workflow_error"),
        ("grep x a && ./deploy", "out of quota", 1, "unknown"),
        ("git diff --quiet", "", 1, "guardrail"),
        ("git push", "ssh: Could not resolve host: example.com", 128, "environment_blocker"),
        ("pytest", "bash: pytest: command not found", 127, "environment_blocker"),
        ("npm test", "  12 | mock('connection refused')\n 1 fail", 1, "expected_feedback"),
        ("git commit -m x", "ruff....Failed\n- hook id: ruff", 1, "expected_feedback"),
        ("cargo test", "Segmentation fault", 139, "product_bug_signal"),
        ("tracer bun test", "error: unrecognized subcommand 'bun'", 2, "workflow_error"),
        ("./run 'permission denied'", "the author cannot import peppermint", 1, "unknown"),
        ("python -c 'x'", TRACEBACK, 1, "workflow_error"),
    ],
)
def test_class(command, output, exit_code, expected):
    assert outcome_of(call(command, output, exit_code)) == expected


def test_an_edit_is_not_judged_by_the_text_that_it_quotes():
    output = (
        "<tool_use_error>String to replace not found in file.\nString: permission denied</tool_use_error>"
    )
    found = verdict(call(None, output, None, action="edit", status="error"))
    assert (found.outcome, found.refused_by) == ("workflow_error", None)
    assert found.error_line == "String to replace not found in file."


def test_what_is_no_failure():
    assert verdict(call("ls", "Sibling tool call errored", None, status="cancelled"))[:2] == (
        "cancelled",
        None,
    )
    assert not verdict(call("rg x", "", 1)).failed


def test_the_cause_leaves_out_what_varies():
    output = (
        "Exit code 1\nworking\nError: 12 jobs in /srv/a/b.py at https://example.com/x, run 9f8e7d6c, cart.py"
    )
    assert verdict(call("./go", output, 1)).cause == "error: <n> jobs in <path> at <url> run <id>, <path>"
    assert verdict(call("python x.py", TRACEBACK, 1)).error_line == "KeyError: 7"


def test_only_some_errors_read_as_refusals():
    assert verdict(call("cat x", "cat: x: Permission denied", 1)).refused_by == "unattributed"
    assert verdict(call("curl x", "Connection refused", 7)).refused_by is None


@pytest.mark.parametrize(
    ("command", "signature", "kind"),
    [
        ("cd x && uv run pytest -k a /home/dev/shop/Tests > log", "exec:pytest:tests", "exec"),
        ("git show 9f8e7d6c", "exec:git show:N", "fs_read"),
        ("sed -n 1,20p ./log-2026.txt", "exec:sed:log-N.txt", "fs_read"),
        ("rm -rf build", "fs:delete:build", "fs_change"),
        ("cat > a.py <<E\nx\nE", "fs:write:a.py", "fs_change"),
        ("curl -s -d x=1 https://api.example.com/v1", "remote:http:api.example.com:post", "remote_call"),
        ("git push -u origin topic", "remote:git:origin:push", "remote_call"),
        ("git add . && git push", "remote:git:origin:push", "remote_call"),
        ("gh pr create --title x", "remote:http:github.com:pr create", "remote_call"),
        ("ssh -p 22 me@db1 uptime", "remote:ssh:db1:ssh", "remote_call"),
    ],
)
def test_signature(command, signature, kind):
    assert command_work(read_line(command), ROOTS)[:2] == (signature, kind)


def test_the_files_that_a_command_writes():
    line = read_line("cd src; cp a/x.py lib/ && mv y z 2>/dev/null; sed -i s/a/b/ w | tee $LOG; rm old")
    assert line.writes == [("src", path, path == "old") for path in ("lib/x.py", "z", "w", "old")]


def test_inline_scripts_differ_by_their_text():
    lines = ("python -c 'a'", "python3 -c a | tail", "python -c 'b'", "python - <<E\nc\nE")
    first, same, *others = (command_work(read_line(line), ROOTS).signature for line in lines)
    assert first == same
    assert len({first, *others}) == 3


def test_signatures_of_tools():
    assert tool_work("Edit", "edit", "C:\\Shop\\src\\A.go", roots_of("C:\\Shop"))[0] == "fs:write:src/a.go"
    assert tool_work("mcp__db__run", "mcp", None, ROOTS)[:4] == ("mcp:db:run", "remote_call", "db", "mcp")


def test_environments():
    hosts = ("api.staging.example.com", "prod-db1", "127.0.0.1", "go.dev", "product.example.com")
    assert list(map(environment_of, hosts)) == ["staging", "production", "local", None, None]


def test_phrases_are_whole_words():
    phrases = Phrases(["Port*in use", "違う", " "])
    assert phrases.search("port 80 in use")
    assert phrases.search("それは違うよ")
    assert not phrases.search("import in use")


WORDS = [
    "curl",
    "ssh",
    "gh",
    "psql",
    "sed",
    "-i",
    "rm",
    "cp",
    "python",
    "-c",
    "-X",
    ">",
    "|",
    ";",
    "rg",
    "a",
    "\n",
]


@given(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join), st.text(), st.sampled_from([None, 0, 1]))
def test_every_call_gets_a_class_and_every_failure_a_cause(command, output, exit_code):
    found = verdict(call(command, output, exit_code))
    assert found.outcome
    assert bool(found.cause) == found.failed
    assert command_work(read_line(command), ROOTS).signature
