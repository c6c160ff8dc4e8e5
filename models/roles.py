"""The roles that skills play."""

from typing import NamedTuple

from peewee import CompositeKey, DoubleField, TextField

from models.skills import Skill
from models.store import LedgerModel


class SkillRole(LedgerModel):
    """A link that someone decided on. Those from a skill's own frontmatter are in `Skill.roles`."""

    skill = TextField()
    role = TextField()
    source = TextField()  # brief or user
    confidence = DoubleField()
    rationale = TextField(null=True)

    class Meta:
        primary_key = CompositeKey("skill", "role", "source")


class RoleLink(NamedTuple):
    skill: str
    role: str
    source: str
    confidence: float
    rationale: str | None


def role_links() -> list[RoleLink]:
    """Every link, from any source."""
    declared = [
        RoleLink(skill.name, role, "frontmatter", 1.0, None)
        for skill in Skill.select(Skill.name, Skill.roles)
        for role in skill.roles
    ]
    return sorted([*declared, *map(RoleLink._make, SkillRole.select().tuples())], key=lambda link: link[:3])


def roles_by_skill() -> dict[str, list[str]]:
    """A skill is classified exactly when it is here."""
    roles: dict[str, list[str]] = {}
    for link in role_links():
        if link.role not in roles.setdefault(link.skill, []):
            roles[link.skill].append(link.role)
    return roles
