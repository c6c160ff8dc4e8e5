"""The `turn-analysis` stage: replies that name an installed skill without invoking it."""

import re
from bisect import bisect_right
from collections import defaultdict
from functools import cache

from ingest.context import Context, Derived
from models.evidence import Event, Turn
from models.messages import SkillMention, SoughtSkill
from models.search import match_query, matching_turn_ids
from models.settings import Settings
from models.skills import Skill
from models.store import among, evidence, insert_rows

SHORTEST_NAME = 4


def run(context: Context) -> int:
    names, sought = _names(), set(SoughtSkill.select(SoughtSkill.name).scalars())
    if context.seen:
        sessions = set(context.changed_sessions()) if names else set()
        new, stale = names - sought, sought - names
    else:
        sessions, new, stale = set(), names, sought
    # A skill that came or went concerns only the sessions that name it.
    if new:
        naming = Turn.id.in_(matching_turn_ids(match_query(sorted(new), any_term=True)))
        sessions.update(Turn.select(Turn.session_id).distinct().where(naming).scalars())
    if stale:
        mentions = SkillMention.select(SkillMention.session_id).where(among(SkillMention.skill, stale))
        sessions.update(mentions.scalars())
    done = context.derive(compute, (SkillMention,), sorted(sessions))
    if names != sought:
        with evidence.atomic("IMMEDIATE"):
            SoughtSkill.delete().execute()
            insert_rows(SoughtSkill, ["name"], [(name,) for name in names])
    return done


def compute(settings: Settings, sessions: list[int]) -> Derived:
    prompts, replies = defaultdict(list), defaultdict(list)
    turns = Turn.select(Turn.session_id, Turn.kind, Turn.seq, Turn.uid, Turn.at, Turn.text)
    turns = turns.where(among(Turn.session_id, sessions) & Turn.kind.in_(["prompt", "assistant"]))
    for session, kind, seq, uid, at, text in evidence.execute(turns.order_by(Turn.session_id, Turn.seq)):
        if kind == "prompt":
            prompts[session].append(seq)
        else:
            replies[session].append((seq, uid, at, text.lower()))
    uses = Event.select(Event.session_id, Event.name, Event.seq)
    uses = uses.where(among(Event.session_id, sessions) & (Event.kind.concat("") == "skill"))
    invoked = {(id, name, bisect_right(prompts[id], seq)) for id, name, seq in evidence.execute(uses)}
    names, rows = _names(), []
    for session, said in replies.items():
        everything = "\n".join(text for *_, text in said)
        for name in (name for name in names if name.lower() in everything):
            rows += [
                (session, uid, name, at)
                for seq, uid, at, text in said
                if name.lower() in text
                and _mention(name).search(text)
                and (session, name, bisect_right(prompts[session], seq)) not in invoked
            ]
    yield SkillMention, rows


def _names() -> set[str]:
    return {name for name in Skill.select(Skill.name).scalars() if len(name) >= SHORTEST_NAME}


@cache
def _mention(name: str) -> re.Pattern[str]:
    """A name that is an ordinary word, such as `commit`, has to be marked as a skill's."""
    word, start, end = re.escape(name.lower()), r"(?<![\w/.:-])", r"(?![\w/-]|[.:]\w)"
    if not name.isalpha():
        return re.compile(rf"{start}/?{word}{end}", re.ASCII)
    marked = rf"[/$]{word}|{word}[`*\"']* skill|skill [`*\"']+{word}"
    return re.compile(rf"{start}(?:{marked}){end}", re.ASCII)
