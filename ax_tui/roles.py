"""Giving skills their roles: by hand, or through briefs that an agent fills in."""

import re
from pathlib import Path
from typing import Any

from ax_tui.improve import briefs
from ax_tui.improve.untrusted import quote
from ingest.redact import mask
from models import frontmatter
from models.errors import AxError, UsageError
from models.roles import SkillRole, roles_by_skill
from models.skills import ROLE_NAME, Skill
from models.store import ledger
from models.views.registry import Row
from models.views.scope import Scope
from models.views.skills import require_skill, unclassified, uses

_SKILL = re.compile(r"(?:[\w-]+:)*[\w-]+")

_BRIEF = """
# Say what role the skill {name} plays

It was invoked {invocations} times, in {sessions} sessions.{about}

1. Read the skill, and decide what it is mainly for.
2. In the frontmatter above, set `primary_role`: one lower-case word such as framing, execution, verification
   or repair. `ax roles` lists those in use.
3. List any other roles under `secondary`, lower `confidence` if you are unsure, and give a `rationale`.
4. Run `ax skills lint`, which stores the roles and deletes this file.
"""


def role_name(text: object) -> str:
    if not isinstance(text, str) or not ROLE_NAME.fullmatch(role := text.strip().lower()):
        raise UsageError(f"{text!r} is not a role: use a letter, then letters, digits, _ or -.")
    return role


def tag(skill: str, role: str, confidence: float, rationale: str | None) -> None:
    rationale = rationale and mask(rationale)
    SkillRole.replace(
        skill=skill, role=role, source="user", confidence=confidence, rationale=rationale
    ).execute()


def untag(skill: str, role: str) -> str:
    """Take the user's tag away, and say what came of it."""
    link = (SkillRole.skill == skill) & (SkillRole.role == role) & (SkillRole.source == "user")
    removed = SkillRole.delete().where(link).execute()
    told = f"{skill} {'is no longer' if removed else 'was not'} tagged {role}."
    if role in roles_by_skill().get(skill, ()):
        told += f" It has that role from another source, which `ax skills roles {skill}` names."
    return told


def classify(names: list[str], folder: Path, *, dry_run: bool) -> list[Row]:
    """Write a brief for each named skill, or for all that need one. An existing brief is left alone."""
    if names:
        used = uses(Scope())
        chosen = dict.fromkeys(map(require_skill, names))
        rows = [used.get(name, {"skill": name, "invocations": 0, "sessions": 0}) for name in chosen]
        if odd := [name for name in chosen if not _SKILL.fullmatch(name)]:
            raise UsageError(f"{odd[0]!r} cannot name a file. Use `ax skills tag` for it.")
    else:
        rows = [row for row in unclassified() if _SKILL.fullmatch(row["skill"])]
    for row in rows:
        path = folder / f"classify-{row['skill'].replace(':', '__')}.md"
        row |= {"path": str(path), "existed": path.exists()}
        if not row["existed"] and not dry_run:
            briefs.write(path, _brief(row))
    return rows


def _brief(row: Row) -> str:
    skill = Skill.get_or_none(Skill.name == row["skill"])
    about = (
        f" Its file is {quote(skill.path, 400)}, and it says of itself: {quote(skill.description, 400)}"
        if skill
        else ""
    )
    head = frontmatter.dump(
        ax_classify=row["skill"], primary_role="", secondary=[], confidence=1.0, rationale=""
    )
    return head + _BRIEF.format(name=quote(row["skill"]), about=about, **row)


def lint(folder: Path, *, dry_run: bool) -> dict[str, Any]:
    """Store the roles of each filled brief, and delete it."""
    paths = sorted(folder.glob("classify-*.md"))
    applied, pending, errors = [], [], []
    for path in paths:
        try:
            links = _links(path)
        except (AxError, OSError) as error:
            errors.append({"path": str(path), "error": str(error)})
            continue
        if not links:
            pending.append({"path": str(path)})
            continue
        skill = links[0]["skill"]
        applied.append({"path": str(path), "skill": skill, "roles": [link["role"] for link in links]})
        if not dry_run:
            with ledger.atomic("IMMEDIATE"):
                SkillRole.delete().where((SkillRole.skill == skill) & (SkillRole.source == "brief")).execute()
                SkillRole.insert_many(links).execute()
            briefs.delete(str(path))
    return {
        "briefs": len(paths),
        "applied": applied,
        "pending": pending,
        "errors": errors,
        "dry_run": dry_run,
    }


def _links(path: Path) -> list[dict[str, Any]]:
    """None yet for a brief that nobody has filled in."""
    try:
        head, _ = frontmatter.split(path.read_text(encoding="utf-8-sig"))
        fields = frontmatter.load(head or "")
    except UnicodeDecodeError:
        raise AxError("It is not UTF-8 text.") from None
    except frontmatter.Invalid as error:
        raise AxError(f"It cannot be read: {error}.") from None
    if not isinstance(fields.get("ax_classify"), str):
        raise AxError("It has no frontmatter with `ax_classify`.")
    if fields.get("primary_role", "") in ("", "null", "~"):
        return []
    others = fields.get("secondary") or []
    roles = dict.fromkeys(
        map(role_name, [fields["primary_role"], *(others.split(",") if isinstance(others, str) else others)])
    )
    confidence = str(fields.get("confidence") or 1)
    if not re.fullmatch(r"0|0?\.\d+|1(\.0*)?", confidence):
        raise AxError(f"The confidence {confidence!r} is not a number from 0 to 1, such as 0.8.")
    link = {"skill": require_skill(fields["ax_classify"]), "source": "brief", "confidence": float(confidence)}
    return [
        link | {"role": role, "rationale": mask(str(fields.get("rationale", ""))) or None} for role in roles
    ]
