import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from ax_tui.catalog import all_views
from ax_tui.demo.claude import ClaudeSession
from ax_tui.web.links import path_of
from tests.ax_tui.conftest import Client, Page


@pytest.fixture
def history(home, monkeypatch):
    """Two priced days in `shop`, the second costing twice the first, and one in `blog`."""
    monkeypatch.setenv("AX_NOW", "2026-03-10T12:00:00Z")
    sessions = []
    for day, project, output in ((2, "shop", 100_000), (4, "shop", 200_000), (9, "blog", 0)):
        session = ClaudeSession(home, cwd=home / project, at=f"2026-03-0{day}T09:00:00Z")
        free = dict.fromkeys(("input", "output", "cache_read", "cache_write"), 0)
        session.prompt(f"Day {day} in {project}").shell(
            "make", "make: command not found", exit_code=127, usage=free
        )
        session.write("notes.md", "x", usage=free).write("notes.md", "y", usage=free)
        sessions.append(session.reply("Done", **free | {"output": output}))
    return sessions


def test_the_dashboard_draws_the_costs_and_loads_nothing(ax, home, history):
    assert ax("dashboard").out == f"{home / 'ax-dashboard.html'}\n"
    page = Page(200, (home / "ax-dashboard.html").read_text(), {})
    first, second = (float(bar["height"]) for bar in page.tags("rect") if "y" in bar)
    assert second == 2 * first
    assert all(
        text in page.text for text in ("Mon 02 Mar 2026: $1.50", "$4.50", "<code>make</code> failed in")
    )
    ids = {"#" + section["id"] for section in page.tags("section")}
    assert set(page.links) == ids
    assert not re.search(r"<script|<form|src=|url\(|@import|https?://", page.text)


def test_the_dashboard_is_narrowed_and_limited(ax, home, history):
    assert ax("dashboard", "--project", "shop", "--limit", 1, "--out", "d.html").status == 0
    text = (home / "d.html").read_text()
    assert "Day 4 in shop" in text and "Day 2 in shop" not in text and "blog" not in text
    assert "1 more row" in text
    assert ax("dashboard", "--since", "soon").status == 2


def test_every_view_has_a_page_on_an_empty_store(serve):
    client = serve(live=False)
    assert "No priced request" in client.get("/").text
    listed = {link.partition("?")[0] for link in client.get("/views").links}
    for view in all_views().values():
        page = client.get(path_of(view))
        assert path_of(view) in listed
        assert page.status == 200 or (page.status in (400, 404) and 'class="problem"' in page.text)
        fields = {tag["name"] for kind in ("input", "select") for tag in page.tags(kind)}
        assert fields - {"token"} == {param.name for param in view.params}


def test_a_wrong_host_a_missing_token_and_a_write_are_refused(serve, history):
    client = serve()
    target = f"/views/sessions/list?token={client.token}"
    refused = [
        client.request(target, Host=f"example.com:{client.port}"),
        client.request(target, Host="127.0.0.1"),
        client.request("/views/sessions/list"),
        client.request(target[:-1]),
        client.request("/?token=%C3%A9"),
        client.request(target, "POST"),
    ]
    assert [page.status for page in refused] == [403] * 5 + [405]
    assert not [page for page in refused if "shop" in page.text or client.token in page.text]
    page = client.request(target, Host=f"localhost:{client.port}")
    assert page.status == 200 and "shop" in page.text
    assert page.headers["content-security-policy"].startswith("default-src 'none'")
    assert (page.headers["referrer-policy"], page.headers["cache-control"]) == ("no-referrer", "no-store")
    assert serve().token != client.token


def test_pages_are_live(serve, history):
    client = serve()
    assert "One more thing" not in client.get(f"/sessions/{history[0].id}").text
    history[0].prompt("One more thing")
    assert "One more thing" in client.get(f"/sessions/{history[0].id[:8]}").text


def follow(client, page, start):
    return client.request(next(link for link in page.links if link.startswith(start)))


def test_rows_lead_to_their_evidence_within_the_scope(serve, history):
    client = serve()
    calls = follow(client, client.get("/views/report/failures", project="shop", since=""), "/views/calls")
    assert len(calls.tags("tr")) == 1 + 2
    session = follow(client, follow(client, calls, "/views/trace"), "/sessions/")
    (opened,) = (tag for tag in session.tags("details") if "open" in tag)
    assert (opened["id"], opened["class"]) == ("here", "call failed")


def test_a_link_hides_the_home_folder_and_still_finds_its_rows(serve, home, history):
    client = serve()
    disk = client.get("/views/report/disk", project="blog")
    assert any("path=~%2Fblog" in link for link in disk.links)
    calls = follow(client, disk, "/views/calls")
    assert len(calls.tags("tr")) == 1 + 2
    form = {tag["name"]: tag["value"] for tag in calls.tags("input") if tag.get("type") != "checkbox"}
    assert form["path"] == "~/blog/notes.md"
    assert len(client.get("/views/calls", **form).tags("tr")) == 1 + 2


def test_more_rows_are_a_link_away(serve, history):
    client = serve()
    page = client.get("/views/sessions/list", limit=1)
    assert "2 more rows" in page.text
    assert len(follow(client, page, "/views/sessions/list?limit").tags("tr")) == 1 + 3


@pytest.mark.parametrize(
    ("path", "args", "status", "message"),
    [
        ("/nothing", {}, 404, "no such page"),
        ("/sessions/nope", {"seq": "x"}, 404, "No session"),
        ("/", {"since": "soon"}, 400, "soon"),
        ("/", {"project": ["a", "b"]}, 400, "at most once"),
        ("/views/calls", {"limit": "many"}, 400, "limit"),
        ("/views/sessions/show", {"id": "x", "file": "notes"}, 400, "does not read --file"),
    ],
)
def test_a_bad_address_is_explained(serve, path, args, status, message):
    page = serve(live=False).get(path, **args)
    assert page.status == status and message in page.text


def test_a_port_in_use_is_one_message(ax):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = ax("serve", "--port", taken.getsockname()[1])
    assert (done.status, done.out, done.err.count("\n")) == (1, "", 1) and "is in use" in done.err


def test_the_command_serves_the_address_that_it_prints_until_interrupted(history):
    command = [Path(sys.executable).with_name("ax"), "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            assert "Day 9 in blog" in Client(address).get("/").text
        finally:
            process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=30)
    assert process.returncode == 0 and "Traceback" not in errors and "token=" not in errors
