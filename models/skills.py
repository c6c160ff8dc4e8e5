"""Installed skills and slash commands. Their uses are the events of kind `skill`, joined by name."""

import re

from peewee import AutoField, BigIntegerField, JSONField, TextField

from models.store import EvidenceModel

# Of several files with one name, the earliest here is the skill.
SCOPES = ("user", "shared", "project", "plugin", "command")

ROLE_NAME = re.compile(r"[a-z][a-z0-9_-]*")


class SkillFile(EvidenceModel):
    """One file on disk that defines a skill."""

    path = TextField(primary_key=True)
    name = TextField()
    scope = TextField()
    project_root = TextField(null=True)  # of the repository that holds it
    description = TextField()
    roles = JSONField()
    stamp = TextField()  # of its size, time and folder


class Skill(EvidenceModel):
    """One row for each name. `skill_index` holds `search.indexed` of name and description under `id`."""

    id = AutoField()
    name = TextField()  # plugin:name when namespaced
    scope = TextField()
    path = TextField()
    project_root = TextField(null=True)
    description = TextField()
    roles = JSONField()  # names from the frontmatter's `role` key, in lower case
    removed_at = BigIntegerField(null=True)  # when its last file was found gone
