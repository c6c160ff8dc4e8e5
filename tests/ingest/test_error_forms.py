from types import SimpleNamespace

import pytest

from ax_tui.demo.claude import ClaudeSession
from ingest.derive.classify import outcome_of
from ingest.derive.command_lines import read_line
from models.calls import CallFact

# A command, or the kind of tool after @; its exit code; its output.
FAILURES = {
    "workflow_error": [
        ("jq .a.b x.json", 5, 'jq: error (at x.json:1): Cannot index array with string "a"'),
        ("git rebase --continue", 128, "fatal: No rebase in progress?"),
        ("gh api repos/a/b/x", 1, "gh: Not Found (HTTP 404)"),
        ("node -e 'x.y'", 1, "[eval]:1\nx.y\n^\n\nReferenceError: x is not defined\n    at [eval]:1:1"),
        ("python3 /tmp/a.py", 1, "Traceback (most recent call last):\nKeyError: 'a'"),
        ("Get-Content a | Select-Object -Index 1..3", 1, 'Select-Object: Cannot convert value "1..3"'),
        ("go test ./x/...", 1, "lstat ./x/: no such file or directory\nFAIL\t./x/... [setup failed]"),
        ("pytest -m unit", 5, "collected 9 items / 9 deselected / 0 selected"),
        ("psql -c selec", 1, 'ERROR:  syntax error at or near "selec"'),
        ("@mcp", None, "Either id or url must be provided"),
        ("@web", None, "Request failed with status code 404"),
        ("@script", None, "Script error:\nTypeError: tools.foo is not a function"),
    ],
    "environment_blocker": [
        ("python -m pytest", 1, "/usr/bin/python: No module named pytest"),
        ("node a.js", 1, "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod' imported from /a"),
        ("curl -s localhost:3000", 7, ""),
        ("gh pr list", 1, "HTTP 502: Something went wrong"),
        ("npm test", 1, "FAIL a.test.ts\nError: listen EPERM: operation not permitted"),
        ("@mcp", None, "MCP error -32001: Request timed out"),
    ],
    "expected_feedback": [
        ("mvn test", 1, "[ERROR] Tests run: 4, Failures: 1, Errors: 0"),
        ("terraform validate", 1, "Error: Unsupported argument\n  on main.tf line 3"),
        ("docker compose run app pytest", 1, "FAILED tests/a.py::t - assert 1 == 2"),
        ("npm test", 1, "FAIL a.test.ts > denies\nError: permission denied\nTests  1 failed | 3 passed"),
        ("git diff --check", 2, "a.md:3: trailing whitespace."),
        ("gh pr checks 3", 1, "build\tfail\t1m"),
        ("python -c 'assert 0'", 1, "Traceback (most recent call last):\nAssertionError"),
    ],
    "product_bug_signal": [
        ("npm test", 143, "Command timed out after 2m 0s"),
        ("go test ./...", 2, "panic: test timed out after 10m0s\nFAIL\ta/b\t600.1s"),
    ],
    "guardrail": [
        ("gh pr checks 3", 8, "build\tpending\t0"),
        ("git config --get a.b", 1, ""),
        ("npm run dev", None, "Command aborted"),
    ],
    "search_miss": [
        ("ls a b 2>/dev/null", 2, "a"),
        ("go version && grep x f", 1, "go version go1.22"),
        ("git ls-files | xargs grep foo", 123, ""),
    ],
    "unknown": [
        ("git merge x", 1, "CONFLICT (content): Merge conflict in a\nAutomatic merge failed"),
        ("python app.py", 1, "Traceback (most recent call last):\nValueError: invalid literal"),
        ("npm run dev", 143, "Command timed out after 2m 0s"),
        ("./app", 1, ""),
    ],
}


@pytest.mark.parametrize(
    ("expected", "ran", "code", "output"), [(name, *row) for name, rows in FAILURES.items() for row in rows]
)
def test_an_error_is_classed_by_its_form(expected, ran, code, output):
    action, command = (ran[1:], None) if ran.startswith("@") else ("shell", ran)
    fields = {"status": "error", "refused_by": None, "exit_code": code, "output": output}
    assert outcome_of(SimpleNamespace(action=action, command=command, **fields)) == expected


@pytest.mark.parametrize(
    ("error", "blamed"),
    [
        ("cp: a: No such file or directory", "cp"),
        ("/bin/bash: line 1: cd: web: No such file or directory", "cd"),
        ("(eval):cd:1: no such file or directory: web", "cd"),
        ("zsh: command not found: cp", "cp"),
        ("error: pathspec 'x' did not match any file(s) known to git", "git checkout"),
        ("FAILED tests/test_cp.py", "pytest"),
        ("tar: not in this line", "pytest"),
    ],
)
def test_the_error_names_the_failing_command(error, blamed):
    assert read_line("cd web && git checkout x && cp a b && pytest").blamed(error) == blamed


def test_a_failure_blamed_on_one_step_is_recovered_by_the_whole_line(home, refresh):
    session = ClaudeSession(home).prompt("run the tests")
    session.shell("cp a b && pytest", "cp: a: No such file or directory", exit_code=1)
    session.shell("cp c b && pytest", "3 passed")
    refresh()
    failure, fix = CallFact.select().order_by(CallFact.position)
    assert (failure.command, fix.command) == ("cp", "pytest")
    assert (failure.signature, failure.fix_uid) == ("exec:pytest", fix.uid)
