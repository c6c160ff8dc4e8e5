"""`ax roles`."""

from collections import Counter

from models.roles import roles_by_skill
from models.settings import Settings
from models.views.registry import Column, Link, Result, view
from models.views.skills import DEFAULT_WEIGHT, removed, role_weights


@view(
    "roles",
    "Every skill role, with its weight and number of skills.",
    [Column("role"), Column("weight", "float"), Column("skills", "int")],
    empty="No skill has a role yet. `ax skills classify` and `ax skills tag` give them.",
    theme="Skills",
    opens=lambda row: Link("skills by-role", {"role": row["role"]}),
)
def roles(settings: Settings) -> Result:
    weights, gone = role_weights(settings), removed()
    skills = Counter(role for name, played in roles_by_skill().items() if name not in gone for role in played)
    names = sorted(skills.keys() | weights.keys())
    return Result(
        [
            {"role": role, "weight": weights.get(role, DEFAULT_WEIGHT), "skills": skills[role]}
            for role in names
        ]
    )
