"""What is waiting, in batches. Sending one twice does no harm, so it is marked as sent only afterwards."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

from peewee import SQL, fn

from ax_tui.team.records import Data, Sender, digest, records, shareable, uid_of
from models import experiments
from models.evidence import TOKEN_KEYS, Forgotten, Request, Session
from models.history import host_name, user_name
from models.improve import Experiment, Proposal
from models.store import among, evidence, insert_rows
from models.team import FORGOTTEN, TeamQueue, TeamSent, session_state, unsent_sessions
from models.team_server import Server
from models.team_tables import Outcome, Record, SessionCopy, SpendRow
from models.views.costs.spend import SLOT


class Batch(NamedTuple):
    rows: int
    write: Callable[[Server], None]  # in one transaction there
    mark: Callable[[], object]  # in one transaction here


def batches(sender: Sender, size: int) -> Iterator[Batch]:
    """Mark each before asking for the next."""
    # Entries made meanwhile wait for the next sync, so that this one ends.
    last = TeamQueue.select(fn.max(TeamQueue.id)).scalar() or 0
    while entries := list(TeamQueue.select().where(TeamQueue.id <= last).order_by(TeamQueue.id).limit(size)):
        yield _queued(sender, entries)
    yield from _outcomes(sender)
    ids = iter(unsent_sessions(sender.link))
    while some := list(islice(ids, size)):
        yield _sessions(sender, some)


def _queued(sender: Sender, entries: list[TeamQueue]) -> Batch:
    keys = defaultdict(set)
    for entry in entries:
        keys[entry.kind].add(entry.key)
    rows = [row for kind in keys for row in records(kind, keys[kind], sender)]
    named = {(kind, uid_of(kind, key, sender)) for kind in keys for key in keys[kind]}
    gone = named - {(row["kind"], row["uid"]) for row in rows}

    def write(server: Server) -> None:
        server.insert(Record, rows, replace="kind, uid")
        for kind in {kind for kind, _ in gone}:
            uids = [uid for each, uid in gone if each == kind]
            server.execute(Record.delete().where((Record.kind == kind) & Record.uid.in_(uids)))
            if kind == "experiment":
                server.execute(Outcome.delete().where(Outcome.experiment.in_(uids)))

    return Batch(len(named), write, TeamQueue.delete().where(TeamQueue.id <= entries[-1].id).execute)


def _sessions(sender: Sender, ids: list[int]) -> Batch:
    safe = cache(lambda text: shareable(text, sender.home))
    made = {"machine": sender.machine, "user": safe(user_name()), "host": safe(host_name())}
    copies, states = [], {}
    names = ("root_id", "parent_id", "harness", "source", "project", "ended_at", "requests")
    sessions = Session.select(Session.id, session_state(), *(Session._meta.fields[name] for name in names))
    # One snapshot, so that the state marked as sent is that of the figures.
    with evidence.atomic():
        for id, state, *values in evidence.execute(sessions.where(among(Session.id, ids))):
            states[id] = state
            row = dict(zip(names, values, strict=True))
            row |= {"project": safe(row["project"]), "ended_at": row["ended_at"] or 0}
            copies.append({"session_id": id, **made, **row})
        spend = [row | {"machine": sender.machine, "model": safe(row["model"])} for row in _spend(ids)]
        forgotten = list(Forgotten.select(Forgotten.id).where(among(Forgotten.id, ids)).scalars())
    states |= dict.fromkeys(forgotten, FORGOTTEN)

    def write(server: Server) -> None:
        def delete(table: Any, sessions: list[int], whose: Any) -> None:
            listed = table.session_id == fn.any(SQL("%s::bigint[]", [sessions]))
            server.execute(table.delete().where(listed & whose))

        # First, since its row locks keep apart two machines that were cloned, name and all.
        server.insert(SessionCopy, copies, replace="session_id, machine")
        delete(SpendRow, list(states), SpendRow.machine == sender.machine)
        server.insert(SpendRow, spend)
        for table in (SessionCopy, SpendRow, Outcome) if forgotten else ():
            delete(table, forgotten, table.machine.startswith(sender.link.id))

    return Batch(len(states), write, partial(_mark, "session", {str(id): states[id] for id in states}))


def _spend(ids: list[int]) -> list[Data]:
    alike = {
        "session_id": Request.session_id,
        "at": Request.at / SLOT * SLOT,
        "model": Request.model,
        "purpose": Request.purpose,
        "reason": Request.unpriced_reason,
    }
    summed = (*TOKEN_KEYS, "estimated_tokens", "usd", "saved_usd")
    sums = {"requests": fn.count(), **{name: fn.sum(Request._meta.fields[name]) for name in summed}}
    query = Request.select(*alike.values(), *sums.values()).where(among(Request.session_id, ids))
    names = (*alike, *sums)
    return [dict(zip(names, row, strict=True)) for row in evidence.execute(query.group_by(*alike.values()))]


def _outcomes(sender: Sender) -> Iterator[Batch]:
    """Of each fix that is in place. Locking its verdict here does not stop the team's count."""
    sent = dict(TeamSent.select(TeamSent.key, TeamSent.state).where(TeamSent.kind == "outcomes").tuples())
    in_place = (Experiment.status == "scaffolded") & Experiment.before.is_null(False)
    for experiment, proposal in experiments.with_proposals(in_place):
        ids = experiments.eligible(proposal.project, experiment.landed_at or 0)
        state = digest(str(ids)) or ""
        if ids and sent.get(experiment.uid) != state:
            rows = _measure(sender, experiment, proposal, ids)
            # The experiment may date from before this machine joined.
            about = records("experiment", [experiment.uid], sender)
            mark = partial(_mark, "outcomes", {experiment.uid: state})
            yield Batch(1, partial(_write_outcomes, about, rows), mark)


def _measure(sender: Sender, experiment: Experiment, proposal: Proposal, ids: list[int]) -> list[Data]:
    from ax_tui.improve.detectors.recurrence import look
    from ax_tui.improve.measures import marker_removed
    from models.samples import Sample

    if marker_removed(experiment) or not (seen := look(proposal, Sample(ids))):
        return []
    recent = Session.select(Session.id).where(
        among(Session.id, ids) & (Session.ended_at >= sender.link.since)
    )
    return [
        {
            "experiment": experiment.uid,
            "session_id": id,
            "machine": sender.machine,
            "opportunity": id in seen.opportunities,
            "hit": id in seen.hits,
            "other": id in seen.others and id in seen.opportunities,
            "used": None if seen.used is None else id in seen.used,
        }
        for id in recent.order_by(Session.started_at, Session.id).scalars()
    ]


def _write_outcomes(about: list[Data], rows: list[Data], server: Server) -> None:
    # So that arrivals are numbered in the order in which readers come to see them.
    server.take_turn()
    server.insert(Record, about, replace="kind, uid")
    server.insert(Outcome, rows)


def _mark(kind: str, states: dict[str, str]) -> None:
    TeamSent.delete().where((TeamSent.kind == kind) & among(TeamSent.key, states)).execute()
    insert_rows(TeamSent, ("kind", "key", "state"), ((kind, *pair) for pair in states.items()))
