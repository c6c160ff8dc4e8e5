"""The tables of a comparison of runs."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, get_args

from ax_tui.compare import anchors, retros
from ax_tui.compare.material import Context, Material, Passage, Reference, known_sum, lines
from ax_tui.compare.run_items import Filters, Key, top_text
from ax_tui.history import changes, markers
from ax_tui.history.units import Refused
from ax_tui.improve import forms, targets
from ingest.pricing.pricer import Pricer
from ingest.redact import mask_data
from models import formats
from models.comparison import Line, Side
from models.evidence import Session
from models.history import Alternative, ApplyEvent, Decision, ModelUse, Run, find_run
from models.improve import Confidence, Proposal
from models.retros import FIELDS
from models.settings import Settings

BANDS = {"guidance": (8, 60), "skill": (40, 400), "subagent": (40, 400)}
_FRONT_MATTER = re.compile(r"\A---\r?\n.*?\n---", re.DOTALL)


def sides(keys: list[int]) -> list[Side]:
    made = []
    for run in map(find_run, keys):
        uses = _uses(run)
        traits = {
            "model": _models(uses),
            "source": run.settings.get("source") or ", ".join(sorted({use.provider for use in uses})) or None,
            "repo": run.scope.get("project"),
            "command": run.command,
            "version": run.settings.get("ax_version"),
        }
        made.append(Side(run.id, str(run.id), f"Run {run.id}", traits))
    return made


def gather(settings: Settings, keys: list[int], filters: Filters, *, scored: bool) -> Material:
    runs, pricer = [find_run(key) for key in keys], Pricer(settings, keep=False)
    items = [filters.items(run) for run in runs]
    texts = [{key: top_text(run, key) for key in own} for run, own in zip(runs, items, strict=True)]
    facts = [_facts(run, own, pricer) for run, own in zip(runs, texts, strict=True)]
    summary = lines(
        facts,
        ("command", "Command", "text"),
        ("started_at", "Started", "time"),
        ("scope", "Scope", "text"),
        ("model", "Model", "text"),
        ("duration_ms", "Duration", "duration"),
        ("status", "Status", "text"),
        ("approval_rate", "Approval rate", "ratio"),
    )
    summary.append(Line("summary", "Result", [run.summary or run.error for run in runs], prose=True))
    # A run that broke off is not the quickest or the cheapest.
    lower = "lower" if all(run.status == "ok" for run in runs) else None
    aggregate = lines(
        facts,
        ("duration_ms", "Time", "duration", lower),
        ("tokens", "Tokens", "tokens", lower),
        ("usd", "Cost", "usd", lower),
        ("items", "Items", "int"),
        *((f"items_{level}", f"{level.capitalize()} confidence", "int") for level in get_args(Confidence)),
    )
    for line in aggregate:
        line.shown = not line.metric.startswith("items_") or any(line.values)
    material = Material(summary, _settings(runs), [], aggregate, [])
    for key, subject in {key: subject for own in items for key, subject in own.items()}.items():
        _add_item(settings, material, subject, [own.get(key) for own in texts], scored)
    if any(column["usd"] for column in facts):
        material.notes.append("Cost is at list prices, with every prompt token priced as uncached.")
    return material


def cost(pricer: Pricer, model: str | None, prompt: int, output: int, at: int | None = None) -> float | None:
    tariff = pricer.tariff(model, None, None)
    if tariff.reason:
        return None
    rates = tariff.rates(at, prompt)
    return (prompt * rates.input + output * rates.output) / 1e6


def _facts(run: Run, texts: Mapping[Key, Alternative | None], pricer: Pricer) -> dict[str, Any]:
    uses = _uses(run)
    metered = all(use.prompt_tokens is not None for use in uses)
    costs = [cost(pricer, use.model, use.prompt_tokens or 0, use.output_tokens or 0, run.at) for use in uses]
    decided = Decision.select(Decision.kind, Decision.item, Decision.choice).where(Decision.run_id == run.id)
    choices = [choice for *_, choice in decided.distinct().tuples() if choice != "reopened"]
    levels = [text.confidence for text in texts.values() if text]
    scope = [f"{key} {value}" if key != "project" else value for key, value in _flat(run.scope)]
    return {
        **{name: getattr(run, name) for name in ("command", "duration_ms", "status")},
        "started_at": run.at,
        "scope": ", ".join(scope) or None,
        "model": _models(uses),
        "approval_rate": choices.count("accepted") / len(choices) if choices else None,
        "tokens": sum((u.prompt_tokens or 0) + (u.output_tokens or 0) for u in uses) if metered else None,
        "usd": (known_sum(costs) or 0.0) if metered and None not in costs else None,
        "items": len(texts),
        **{f"items_{level}": levels.count(level) for level in get_args(Confidence)},
    }


def _uses(run: Run) -> list[ModelUse]:
    return list(ModelUse.select().where(ModelUse.run_id == run.id))


def _models(uses: list[ModelUse]) -> str | None:
    return ", ".join(sorted({use.model or use.provider for use in uses})) or None


def _settings(runs: list[Run]) -> list[Line]:
    flat = [dict(_flat(mask_data(run.settings))) for run in runs]
    made = []
    for name in dict.fromkeys(name for own in flat for name in own):
        values = [own.get(name) for own in flat]
        given = [value for value in values if value is not None]
        line = Line(name, name.replace("rule_versions.", "rules: "), values)
        line.kind = "bool" if all(isinstance(value, bool) for value in given) else "text"
        # There is a version for every rule, and only one that changed is worth a row.
        line.shown = "." not in name or len(set(given)) > 1
        made.append(line)
    return made


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, ",".join(map(str, value)) if isinstance(value, list) else value


def _add_item(
    settings: Settings,
    material: Material,
    subject: Proposal | Session,
    versions: list[Alternative | None],
    scored: bool,
) -> None:
    shared = [version for version in versions if version] if scored and all(versions) else []
    if isinstance(subject, Session):
        item = subject.native_id
        material.titles[item] = f"{formats.short_id(item)} · retro · {subject.title or 'untitled'}"
        texts = {name: [version and version.data.get(name) for version in versions] for name in FIELDS}
        if shared:
            fields = [version.data for version in shared]
            prefix = f"{formats.short_id(item)}:"
            material.passages += retros.passages([subject] * len(shared), fields, settings.home, prefix)
    else:
        item = subject.id
        material.titles[item] = f"{item} · {subject.form} · {subject.title}"
        texts = {"wording": [version and markers.strip(version.text) for version in versions]}
        if shared:
            material.passages.append(_passage(settings, subject, [markers.strip(v.text) for v in shared]))
    for name, values in texts.items():
        material.per_item.append(Line(name, name.capitalize(), values, item=item, prose=True))
    for name in ("origin", "confidence", "tokens"):
        values = [version and getattr(version, name) for version in versions]
        kind: formats.Kind = "tokens" if name == "tokens" else "text"
        material.per_item.append(Line(name, name.capitalize(), values, kind, item))


def _passage(settings: Settings, proposal: Proposal, texts: list[str]) -> Passage:
    trigger = (proposal.trigger or "").partition(":")[2]
    named = anchors.of_proposal(proposal, settings.home)
    context = Context(
        proposal.id, f"{proposal.title} {trigger}".strip(), named, _reference(settings, proposal)
    )
    about = f"a coding agent's {proposal.form}, meant to stop a recurring problem"
    return Passage(proposal.id, about, BANDS.get(proposal.form), texts, [context] * len(texts))


def _reference(settings: Settings, proposal: Proposal) -> Reference | None:
    if proposal.form not in forms.WRITTEN:
        return None
    events = ApplyEvent.select().where(
        (ApplyEvent.proposal_id == proposal.id) & ApplyEvent.new.is_null(False)
    )
    last = events.where(ApplyEvent.undoes_id.is_null() & (ApplyEvent.state != "pending"))
    last = last.order_by(ApplyEvent.id.desc()).first()
    target = targets.target(settings, proposal)
    with suppress(Refused):
        if live := _wording_in(changes.read(target.path, target.unit), proposal):
            return Reference("live", live)
    applied = _wording_in(last and last.new, proposal)
    return Reference("applied", applied) if applied else None


def _wording_in(unit: str | None, proposal: Proposal) -> str | None:
    """A block holds it between its tags. A skill's file holds it below the front matter."""
    if unit and proposal.form != "guidance":
        unit = _FRONT_MATTER.sub("", unit) if proposal.id in unit else None
    return unit and markers.strip(unit)
