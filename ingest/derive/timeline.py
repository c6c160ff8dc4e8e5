"""The prompts, plans and compactions that stand between a session's calls."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
from peewee import Value

from ingest.rows import digest
from models import clock
from models.evidence import Event, Turn
from models.store import among, evidence

TASK_IDLE = 20 * clock.MINUTE


class Moment(NamedTuple):
    seq: int
    uid: str
    at: int | None
    kind: str  # prompt, brief, plan or compaction
    data: str | None


def moments_of(sessions: list[int]) -> dict[int, list[Moment]]:
    turns = Turn.select(Turn.session_id, Turn.seq, Turn.uid, Turn.at, Turn.kind, Value(None)).where(
        among(Turn.session_id, sessions) & Turn.kind.in_(["prompt", "brief"])
    )
    # Joined to "", the kind cannot lead SQLite to the index that spans all sessions.
    events = Event.select(Event.session_id, Event.seq, Event.uid, Event.at, Event.kind, Event.data).where(
        among(Event.session_id, sessions) & Event.kind.concat("").in_(["plan", "compaction"])
    )
    found = defaultdict(list)
    for session, *fields in (*evidence.execute(turns), *evidence.execute(events)):
        found[session].append(Moment(*fields))
    return {session: sorted(moments) for session, moments in found.items()}


@dataclass
class Item:
    uid: str
    seq: int
    at: int | None
    goal_id: str | None
    text: str
    declared: str = "pending"


class Timeline:
    """Told of a session's moments and calls in order, it knows the instruction and task of each call."""

    def __init__(self) -> None:
        self.goal_id: str | None = None
        self.items: list[Item] = []  # every item that the plan has had
        self._listed: list[Item] = []
        self._in_progress: Item | None = None
        self._current: str | None = None
        self._by_intent: dict[str, str] = {}
        self._busy_until: int | None = None

    def pass_by(self, moment: Moment) -> None:
        if moment.kind == "plan":
            if (items := msgspec.json.decode(moment.data or "{}").get("items")) is not None:
                self._rewrite(moment, [(item["text"], item["status"]) for item in items])
        elif moment.kind != "compaction":
            self.goal_id = moment.uid
            self._end_task()

    def task_of(self, uid: str, at: int | None, duration: int | None, intent: str | None) -> str:
        if at is not None:
            if self._busy_until is not None and at - self._busy_until >= TASK_IDLE:
                self._end_task()
            self._busy_until = at + (duration or 0)
        if self._in_progress:
            self._end_task()
            return self._in_progress.uid
        if intent:
            self._current = self._by_intent.setdefault(intent, uid)
        self._current = self._current or uid  # such a task has the id of its first call
        return self._current

    def _end_task(self) -> None:
        self._current, self._by_intent = None, {}

    def _rewrite(self, moment: Moment, entries: list[tuple[str, str]]) -> None:
        before = self._listed
        left = {item.text: item for item in before}
        matched = [left.pop(text, None) for text, _ in entries]
        same_list = len(entries) == len(before) and any(matched)
        self._listed = []
        for place, ((text, status), item) in enumerate(zip(entries, matched, strict=True)):
            if item is None and same_list and before[place].declared != "completed":
                item = left.pop(before[place].text, None)  # reworded where it stood
            if item is None:
                item = Item(
                    digest(f"{moment.uid}/{place}".encode()), moment.seq, moment.at, self.goal_id, text
                )
                self.items.append(item)
            item.text, item.declared = text, status
            self._listed.append(item)
        for item in left.values():
            if item.declared != "completed":
                item.declared = "dropped"
        self._in_progress = next((item for item in self._listed if item.declared == "in_progress"), None)
