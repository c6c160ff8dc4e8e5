"""The stages `skills` and `commands`. A file is opened only when its size or time has changed."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ingest.context import Context, touch
from ingest.git.layout import fingerprint
from ingest.guidance.sources import homes
from ingest.sources.base import walk
from models import clock, frontmatter, search
from models.git import Repository
from models.settings import Settings
from models.skills import ROLE_NAME, SCOPES, Skill, SkillFile
from models.store import among, evidence

LONGEST_DESCRIPTION = 2000
_NAME = re.compile(r"[\w-]+(?::[\w-]+)?")


class Folder(NamedTuple):
    path: str
    scope: str
    prefix: str = ""  # `plugin:`
    project_root: str | None = None


class Found(NamedTuple):
    path: str
    name: str  # as its place gives it
    folder: Folder


def read_skills(context: Context) -> int:
    found = (
        Found(os.path.join(entry, "SKILL.md"), os.path.basename(entry), folder)
        for folder in _skill_folders(context.settings)
        for entry in _entries(folder.path)
    )
    return _store(context, found, SkillFile.scope != "command")


def read_commands(context: Context) -> int:
    # The file git/sync.md is the command git:sync.
    found = (
        Found(path, path[len(folder.path) + 1 : -3].replace(os.sep, ":"), folder)
        for folder in _command_folders(context.settings)
        for path, _, _ in sorted(walk(folder.path, (".md",)))
        if path.endswith(".md") and os.path.basename(path).lower() != "readme.md"
    )
    return _store(context, found, SkillFile.scope == "command")


def _skill_folders(settings: Settings) -> Iterator[Folder]:
    if chosen := _chosen(settings, "AX_SKILLS_DIRS"):
        yield from (Folder(path, "user") for path in chosen)
        return
    own = homes(settings)
    yield from (Folder(str(home / "skills"), "user") for _, home in own)
    yield Folder(str(settings.home / ".agents" / "skills"), "shared")
    for root in _roots():
        for name in (".claude", ".agents", ".codex"):
            yield Folder(os.path.join(root, name, "skills"), "project", "", root)
    yield from (Folder(os.path.join(path, "skills"), "plugin", f"{name}:") for name, path in _plugins(own))


def _command_folders(settings: Settings) -> Iterator[Folder]:
    if chosen := _chosen(settings, "AX_COMMAND_DIRS"):
        yield from (Folder(path, "command") for path in chosen)
        return
    own = homes(settings)
    for harness, home in own:
        name, prefix = ("commands", "") if harness == "claude" else ("prompts", "prompts:")
        yield Folder(str(home / name), "command", prefix)
    yield from (Folder(os.path.join(root, ".claude", "commands"), "command", "", root) for root in _roots())
    yield from (Folder(os.path.join(path, "commands"), "command", f"{name}:") for name, path in _plugins(own))


def _chosen(settings: Settings, variable: str) -> list[str]:
    texts = settings.env.get(variable, "").replace(",", os.pathsep).split(os.pathsep)
    return [str(settings.path(text.strip())) for text in texts if text.strip()]


def _roots() -> list[str]:
    return list(Repository.select(Repository.root).order_by(Repository.root).scalars())


def _plugins(own: list[tuple[str, Path]]) -> Iterator[tuple[str, str]]:
    """Each plugin's name and the folder of its newest version: plugins/cache/MARKET/NAME/VERSION."""
    for market in (market for _, home in own for market in _entries(str(home / "plugins" / "cache"))):
        for plugin in _entries(market):
            # Claude Code leaves a replaced or uninstalled version in place for some days, and marks it.
            versions = [v for v in _entries(plugin) if not os.path.exists(os.path.join(v, ".orphaned_at"))]
            if versions:
                yield os.path.basename(plugin), max(versions, key=os.path.getmtime)


def _entries(folder: str) -> list[str]:
    try:
        return sorted(entry.path for entry in os.scandir(folder) if entry.is_dir() and entry.name[0] != ".")
    except OSError:
        return []


def _store(context: Context, found: Iterable[Found], own_rows: Any) -> int:
    stamps = dict(SkillFile.select(SkillFile.path, SkillFile.stamp).where(own_rows).tuples())
    rows, seen = [], set()
    for file in found:
        try:
            status = os.stat(file.path)
        except OSError:
            continue
        # Installers link one skill into the folder of each harness.
        if (same := (status.st_dev, status.st_ino, file.folder.prefix + file.name)) not in seen:
            seen.add(same)
            stamp = fingerprint((file, status.st_size, status.st_mtime_ns))
            if stamps.pop(file.path, None) != stamp or context.options.reset:
                rows.append({"stamp": stamp, **_read(context, file)})
    if not rows and not stamps:
        return 0
    with evidence.atomic("IMMEDIATE"):
        SkillFile.delete().where(among(SkillFile.path, stamps)).execute()
        for row in rows:
            SkillFile.replace(**row).execute()
        return _choose_skills()


def _read(context: Context, file: Found) -> dict[str, Any]:
    from ingest.redact import excerpt

    text = ""
    try:
        text = Path(file.path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        context.warn(f"{file.path} is not UTF-8 text, so its description and roles were not read.")
    except OSError as error:
        context.warn(f"Cannot read {file.path}: {error.strerror}.")
    head, body = frontmatter.split(text)
    fields = _fields(head) if head else {}
    description = fields.get("description") or body.strip().partition("\n")[0].lstrip("# ")
    # A command goes by its file's name, whatever it says inside.
    named = file.folder.scope != "command" and _NAME.fullmatch(fields.get("name", ""))
    name = fields["name"] if named else file.name
    roles = (role.strip(" []\"'").lower() for role in fields.get("role", fields.get("roles", "")).split(","))
    return {
        "path": file.path,
        "name": file.folder.prefix + name.removeprefix(file.folder.prefix),
        "scope": file.folder.scope,
        "project_root": file.folder.project_root,
        "description": excerpt(" ".join(description.split()), LONGEST_DESCRIPTION),
        "roles": list(dict.fromkeys(filter(ROLE_NAME.fullmatch, roles))),
    }


def _fields(head: str) -> dict[str, str]:
    """Each key's text; a list is joined by commas."""
    try:
        loaded = frontmatter.load(head)
    except frontmatter.Invalid:
        # The harnesses accept `description: Use when: …`, which is not YAML, so many skills say it.
        loaded = dict(re.findall(r"^([\w-]+):[ \t]*(.*?)[ \t]*$", head, re.MULTILINE))
    fields = {}
    for key, value in loaded.items():
        parts = value if isinstance(value, list) else [value]
        text = ",".join(part for part in parts if isinstance(part, str))
        fields[key.lower()] = text.encode(errors="replace").decode()  # YAML can spell a lone surrogate
    return fields


def _choose_skills() -> int:
    """Make `skill` agree with the files, and return how many of its rows changed."""
    best: dict[str, dict[str, Any]] = {}
    for file in sorted(
        SkillFile.select().dicts(), key=lambda file: (SCOPES.index(file["scope"]), file["path"])
    ):
        del file["stamp"]
        best.setdefault(file["name"], file | {"removed_at": None})
    stored = {row["name"]: row for row in Skill.select().dicts()}
    gone = [name for name, row in stored.items() if name not in best and row["removed_at"] is None]
    Skill.update(removed_at=clock.now()).where(among(Skill.name, gone)).execute()
    changed = len(gone)
    for name, row in best.items():
        if old := stored.get(name):
            row["id"] = old["id"]
            if row == old:
                continue
            sql = "INSERT INTO skill_index (skill_index, rowid, text) VALUES ('delete', ?, ?)"
            evidence.execute_sql(sql, [old["id"], _indexed(old)])
        id = Skill.replace(**row).execute()
        evidence.execute_sql("INSERT INTO skill_index (rowid, text) VALUES (?, ?)", [id, _indexed(row)])
        changed += 1
    if changed:
        touch()
    return changed


def _indexed(skill: dict[str, Any]) -> str:
    return search.indexed(f"{skill['name']} {skill['description']}")
