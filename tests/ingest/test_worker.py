import errno
import shutil
import time
from dataclasses import replace

import pytest
from watchdog.observers.api import BaseObserver

from ax_tui.demo.claude import ClaudeSession
from ax_tui.refresh import refresh
from ingest import worker
from ingest.lock import ingest_lock
from models.evidence import Session


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def prompts():
    return sum(Session.select(Session.prompts).scalars())


@pytest.fixture
def start(settings, monkeypatch):
    """Starts a worker whose timer never fires, and returns the list of its statuses."""
    monkeypatch.setattr(worker, "TICK", 0.02)
    workers = []

    def start(refresh=refresh):
        statuses = []
        workers.append(worker.Worker(settings, refresh, statuses.append, interval=3600))
        workers[0].start()
        until(lambda: any(status.state != "indexing" for status in statuses))
        return statuses

    yield start
    workers[0].stop()


def test_a_new_line_is_read_on_its_event(home, start):
    session = ClaudeSession(home).prompt("One")
    statuses = start()
    statuses.clear()
    session.prompt("Two")
    until(lambda: any(status.changed for status in statuses) and prompts() == 2)


@pytest.mark.parametrize("seconds", [0, 1000])
def test_the_later_stages_follow_a_line_unless_they_have_just_been_slow(home, start, monkeypatch, seconds):
    monkeypatch.setattr(worker, "SETTLE", 0)
    session, whole = ClaudeSession(home).prompt("One"), []

    def taking(settings, options, *rest):
        whole.append(options.paths is None)
        return replace(refresh(settings, options, *rest), seconds=seconds)

    start(taking)
    for count in (2, 3):
        session.prompt("More")
        until(lambda count=count: prompts() == count)
    assert any(whole[1:]) == (seconds == 0)


def test_a_folder_that_appears_or_is_made_again_is_watched(home, start):
    start()
    ClaudeSession(home, id="a").prompt("One")
    until(lambda: prompts() == 1)
    shutil.rmtree(home / ".claude")
    session = ClaudeSession(home, id="b").prompt("Two")
    until(lambda: prompts() == 2)
    session.prompt("Three")
    until(lambda: prompts() == 3)


def test_watcher_load_idle_means_no_reading(home, start):
    for number in range(30):
        ClaudeSession(home, cwd=f"/w/{number}").prompt("Go")
    calls = []
    start(lambda *args: calls.append(args) or refresh(*args))
    time.sleep(0.3)
    assert (len(calls), prompts()) == (1, 30)


def test_an_exhausted_watch_limit_falls_back_to_a_timer(home, start, monkeypatch):
    def refuse(*args, **options):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(BaseObserver, "schedule", refuse)
    monkeypatch.setattr(worker, "POLL", 0.05)
    session = ClaudeSession(home).prompt("One")
    last = start()[-1]
    assert last.state == "polling" and "watch limit" in last.message
    session.prompt("Two")
    until(lambda: prompts() == 2)


def test_it_waits_for_another_ingest_then_catches_up(home, settings, start):
    ClaudeSession(home).prompt("One")
    with ingest_lock(settings.data_dir):
        assert start()[-1].state == "waiting"
    until(lambda: prompts() == 1)


def test_a_failure_is_shown_and_tried_again(home, start, monkeypatch):
    monkeypatch.setattr(worker, "RETRY", 0.05)
    faults = [OSError("disk is full")]

    def failing_once(*args):
        if faults:
            raise faults.pop()
        return refresh(*args)

    ClaudeSession(home).prompt("One")
    assert start(failing_once)[0] == worker.Status("error", message="disk is full")
    until(lambda: prompts() == 1)
