"""Nothing that leaves holds a secret or the home folder."""

import json
import re

import mcp

from ax_tui.catalog import all_views
from ax_tui.mcp.server import Server
from ax_tui.mcp.tools import TOOLS
from ax_tui.settings import load_settings
from ax_tui.web.links import path_of
from ingest.redact import MASK
from tests.ax_tui.compare_cases import worded
from tests.ax_tui.planted import SECRETS, WORD


def arguments_by_view(planted, ax):
    """What makes each view show the planted history. A new required argument needs a value here."""
    (call, *_), (proposal, *_) = ax.rows("calls", "--failed"), ax.rows("improve", "list")
    ax.json("improve", "accept", proposal["id"], "--apply", "--yes")  # so that the ledger has it too
    session, skill = planted.sessions[0], ax.rows("skills", "weighted")[0]["skill"]
    retro = planted.home / "retro.json"
    retro.write_text(json.dumps(dict.fromkeys(("tried", "worked", "failed", "next"), planted.text)))
    ax.json("retro", "emit", "--session", session, "--from-file", retro)
    by_name = {
        "text": WORD,
        "id": session,
        "session": session,
        "ids": planted.sessions[:2],
        "rev": "HEAD",
        "date": "2026-03-03",
        "query": WORD,
        "action_id": call["action_id"],
        "skill": skill,
        "role": "execution",
        "run": ax.rows("history", "list")[0]["id"],
    }
    special = {
        "improve": {"id": proposal["id"]},
        "cards": {"id": ax.rows("cards", "list")[0]["short_id"]},
        "retro show": {"digest": True},
        "improve list": {"status": "all"},
        "costs for": {"query": WORD},
        "history audit": {"diff": True},
        "sessions show": {"all": True},
    }
    arguments = {}
    for name, view in all_views().items():
        known = by_name | special.get(name.split()[0], {})
        required = {param.name: known[param.name] for param in view.params if param.default is ...}
        own = special.get(name, {})
        arguments[name] = required | own | ({"since": "all"} if view.since else {})
    return arguments


def test_the_search_for_leaks_finds_them(planted, ax):
    assert all(planted.leaks(secret) for secret in SECRETS)
    assert planted.leaks(ax("sessions", "list", "--json").out)  # a terminal is shown the home folder


async def test_no_share_page_or_mcp_reply_leaks(planted, ax, serve, tmp_path):
    arguments, left = arguments_by_view(planted, ax), {}

    for id in planted.sessions[-2:]:
        left[f"gist {id}"] = ax("share", id, "--dry-run").out
        left[f"shared page {id}"] = ax("share", id, "--html", "x.html", "--dry-run").out
    assert ax("dashboard", "--out", tmp_path / "dashboard.html").status == 0
    left["dashboard"] = (tmp_path / "dashboard.html").read_text()
    assert all(WORD in text and MASK in text and "~/" in text for text in left.values())

    client = serve(live=False)
    pages = {path_of(view): arguments[name] for name, view in all_views().items()} | {"/": {}, "/views": {}}
    followed = set()
    for path, args in pages.items():
        page = client.get(path, **args)
        assert page.status == 200, (path, page.text[-700:])
        left[path] = page.text
        for link in page.links:
            # One link of each shape: the page that it leads to, and the names of its arguments.
            shape = re.sub(r"=[^&]*", "", link)
            if "&" in link or link.startswith("/sessions/"):
                if shape not in followed:
                    left[link] = client.request(link).text
                followed.add(shape)
    left["an error"] = client.get("/views/sessions/show", id=f"{planted.home} {SECRETS[0]}").text

    async with mcp.Client(Server(load_settings())) as agent:
        for tool in TOOLS:
            for short, view in tool.views.items():
                reply = await agent.call_tool(tool.name, {"view": short, **arguments[view.name]})
                left[f"mcp {view.name}"] = text = reply.content[0].text
                assert not reply.is_error, (view.name, text)

    leaks = [f"{place}: {leak}" for place, text in left.items() for leak in planted.leaks(text)[:2]]
    assert not leaks, "\n".join(leaks)
    telling = {place for place, text in left.items() if WORD in text and "~" in text.partition("<footer>")[0]}
    for name in ("sessions show", "recall", "calls", "trace", "hooks fires", "insights overview"):
        assert {f"mcp {name}", path_of(all_views()[name])} <= telling
    assert json.loads(left[f"gist {planted.sessions[3]}"])["commits"][0]["subject"].startswith(
        f"fix: {WORD} ~/notes"
    )


def test_no_export_of_a_comparison_leaks(planted, ax, tmp_path):
    # Given to the ledger as they are, so that only the export's own redaction stands in the way.
    about = {"title": planted.text, "model": planted.text, "flags": {"note": planted.text}}
    runs = [
        worded(text, **about)
        for text in (planted.text, f"Also {planted.text}".replace("Bearer ", "Bearer  "))
    ]
    runs.append(worded("Nothing secret", title=planted.text))
    files = {flag: tmp_path / f"export.{flag}" for flag in ("csv", "md", "json")}
    exports = [f"--{flag}={file}" for flag, file in files.items()]
    for word, ids in (("history", runs), ("sessions", planted.sessions)):
        assert ax(word, "compare", *ids, "--diff", *exports).status == 0
        for file in files.values():
            text = file.read_text()
            text = text.replace("\\", "") if file.suffix == ".md" else text
            assert WORD in text and MASK in text and "~/" in text
            assert planted.leaks(text) == []
