"""Small histories for the tests of screens."""

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession

HOSTILE = "[/x] [b unclosed [$x] [Foo] \x1b]0;title\x07 \x1b[2J end"


def login_session(home):
    session = ClaudeSession(home, "11111111-aaaa-4bbb-8ccc-000000000001", at="2026-03-09T09:00:00Z")
    session.prompt("The login page redirects in a loop. Find out why and fix it.").title("Fix login redirect")
    session.reply("I'll start with `auth.py` and the **failing test**.", cache_read=12_000)
    session.read("src/auth.py", "def login(user):\n    return redirect('/login')\n")
    session.shell("pytest -q", "F.\nAssertionError: redirected to /login\n1 failed, 1 passed", exit_code=1)
    session.subagent("Find every caller of login").reply("The kiosk view and the admin view call it.")
    session.edit("src/auth.py", "    return redirect('/login')", "    return redirect('/home')")
    session.shell("pytest -q", "2 passed", usage={"cache_read": 90_000})
    session.compact().wait(600).prompt("Now cover authentication with a test of its own.")
    session.shell("ruff check", "E501 line too long", exit_code=1)
    return session.reply("Done: the redirect is fixed and covered.", cache_read=30_000)


def three_sessions(home):
    """Newest first: the login fix, a Codex session in another project, and an old one."""
    login = login_session(home)
    codex = CodexSession(home, cwd="/home/dev/blog", at="2026-03-06T14:00:00Z")
    codex.prompt("Speed up the feed").script([("cargo bench", "feed: 120 ms", 0)]).reply(
        "It takes 40 ms now."
    )
    old = ClaudeSession(home, at="2026-01-10T08:00:00Z").prompt("Add a coupon field")
    old.reply("Added.", output=90_000)
    return login, codex, old


def many_sessions(home, count):
    """`Task 0` is the newest."""
    for number in range(count):
        at = f"2026-03-08T{20 - number // 60:02}:{59 - number % 60:02}:00Z"
        ClaudeSession(home, at=at).prompt(f"Task {number}")
