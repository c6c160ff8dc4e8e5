"""Ledger rows as they leave the machine. Only the fields named here ever do."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ingest.redact import outgoing
from models import experiments
from models.history import Alternative, AppEvent, ApplyEvent, Decision, ModelUse, Run, host_name, user_name
from models.improve import Checkpoint, Experiment, Proposal
from models.settings import Settings
from models.store import among
from models.team import TeamLink

Data = dict[str, Any]

# PostgreSQL refuses these, and one such row would hold up the queue for good.
_UNSTORABLE = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000|[\ud800-\udfff]")


def shareable(value: Any, home: Path) -> Any:
    """JSON-like data with no secret, no home folder and nothing that PostgreSQL cannot hold."""
    text = _UNSTORABLE.sub(lambda found: f"{found[1] or ''}\ufffd", json.dumps(value, ensure_ascii=False))
    return outgoing(json.loads(text, parse_constant=lambda name: None), home)


def digest(text: str | None) -> str | None:
    return None if text is None else hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


class Sender(NamedTuple):
    link: TeamLink
    home: Path
    machine: str

    @classmethod
    def of(cls, link: TeamLink, settings: Settings) -> "Sender":
        """A copied data folder has the same link, and must not write over what the original sent."""
        place = digest(f"{host_name()} {settings.data_dir}")
        return cls(link, settings.home, f"{link.id}/{place:.8}")


def _uid(table: Any, id: int | None) -> str | None:
    return None if id is None else table.select(table.uid).where(table.id == id).scalar()


def _run(run: Run) -> Data:
    uses = (ModelUse.step, ModelUse.provider, ModelUse.model, ModelUse.prompt_tokens, ModelUse.output_tokens)
    tokens = list(ModelUse.select(*uses).where(ModelUse.run_id == run.id).dicts())
    return {"parent": _uid(Run, run.parent_id), "tokens": tokens}


def _apply_event(event: ApplyEvent) -> Data:
    return {
        "prior_hash": digest(event.prior),
        "new_hash": digest(event.new),
        "alternative": _uid(Alternative, event.alternative_id),
        "undoes": _uid(ApplyEvent, event.undoes_id),
    }


def _experiment(experiment: Experiment) -> Data:
    proposal = Proposal.get_by_id(experiment.proposal_id)
    wording = Alternative.get_or_none(Alternative.id == experiment.alternative_id)
    before = experiment.before or {}
    baseline = None
    if "hits" in before and experiment.landed_at is not None:
        baseline = {name: before.get(name, 0) for name in ("hits", "opportunities", "others")}
        baseline["session_ids"] = experiments.sessions_before(proposal.project, experiment.landed_at)
    return {
        **{name: getattr(proposal, name) for name in ("title", "form", "project")},
        "removes": bool(proposal.payload.get("removes")),
        "wording_hash": digest(" ".join(wording.text.split()) if wording else ""),
        "before": baseline,
    }


class Kind(NamedTuple):
    key: Any  # the field that the queue names a row by
    fields: str
    more: Callable[[Any], Data] = lambda row: {}


KINDS = {
    "run": Kind(
        Run.uid, "id command scope settings status ended_at duration_ms steps summary results error", _run
    ),
    "app_event": Kind(AppEvent.uid, "id type status details"),
    "apply_event": Kind(
        ApplyEvent.uid, "path unit key prior_state origin state error proposal_id", _apply_event
    ),
    "alternative": Kind(Alternative.uid, "kind item rank origin confidence model tokens text data decision"),
    "decision": Kind(
        Decision.uid,
        "kind item choice reason",
        lambda row: {"alternative": _uid(Alternative, row.alternative_id)},
    ),
    "proposal": Kind(Proposal.id, "id form project title status"),
    "experiment": Kind(
        Experiment.uid, "proposal_id status landed_at ended_at verdict locked_at", _experiment
    ),
    "checkpoint": Kind(
        Checkpoint.uid,
        "sessions hits opportunities uptake p_value suggested",
        lambda row: {"experiment": _uid(Experiment, row.experiment_id)},
    ),
}


def uid_of(kind: str, key: str, sender: Sender) -> str:
    # A proposal has the same id wherever it is found, and a status of its own on each machine.
    return f"{sender.link.id}:{key}" if kind == "proposal" else key


def records(kind: str, keys: Iterable[str], sender: Sender) -> list[Data]:
    """Rows for the table `Record`, of those keys that still exist."""
    key, fields, more = KINDS[kind]
    rows = []
    for row in key.model.select().where(among(key, keys)):
        data = {name: getattr(row, name) for name in fields.split()} | more(row)
        if kind != "run":
            data |= {"run_id": row.run_id, "run": _uid(Run, row.run_id)}
        if kind == "proposal":
            made = {"user": user_name(), "host": host_name(), "at": row.created_at}
        else:
            made = {"user": row.user, "host": row.host, "at": row.at}
        named = {"kind": kind, "uid": uid_of(kind, getattr(row, key.name), sender), "machine": sender.machine}
        rows.append(named | shareable(made | {"data": data}, sender.home))
    return rows
