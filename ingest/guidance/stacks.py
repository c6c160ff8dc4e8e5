"""The languages, tools and scripts of a repository."""

import json
import os
import re
from collections import Counter
from contextlib import suppress
from typing import Any

from peewee import fn

from ingest.git.layout import read_text
from models.calls import CallFact
from models.evidence import Session

MANIFESTS = {
    "pyproject.toml": "python", "requirements.txt": "python", "setup.py": "python", "uv.lock": "uv",
    "poetry.lock": "poetry", "package.json": "node", "tsconfig.json": "typescript",
    "package-lock.json": "npm", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun",
    "bun.lockb": "bun", "deno.json": "deno", "Cargo.toml": "rust", "go.mod": "go", "Gemfile": "ruby",
    "composer.json": "php", "mix.exs": "elixir", "pom.xml": "maven", "build.gradle": "gradle",
    "build.gradle.kts": "gradle", "Package.swift": "swift", "CMakeLists.txt": "cmake", "flake.nix": "nix",
    "Dockerfile": "docker", "compose.yaml": "docker", "docker-compose.yml": "docker", "Makefile": "make",
    "justfile": "just",
}  # fmt: skip
# Tools that count as declared when one of these manifests names them.
NAMED_IN = {
    "pyproject.toml": ("pytest", "ruff", "mypy", "pyright", "tox"),
    "package.json": ("typescript", "eslint", "biome", "prettier", "jest", "vitest", "playwright"),
}
_BY_PROGRAM = {
    "python3": "python", "pip": "python", "tsc": "typescript", "cargo": "rust", "bundle": "ruby",
    "composer": "php", "mix": "elixir", "mvn": "maven", "gradlew": "gradle", "dotnet": "dotnet",
    "kubectl": "kubernetes", "terraform": "terraform",
    **{name: name for name in (*MANIFESTS.values(), *(n for names in NAMED_IN.values() for n in names))},
}  # fmt: skip
_TARGET = re.compile(r"^([A-Za-z][\w-]*)(?: [^:=\n]*)?:(?!=)", re.MULTILINE)


def manifests(root: str) -> list[str]:
    try:
        return sorted(MANIFESTS.keys() & os.listdir(root))
    except OSError:
        return []


def declared(root: str) -> dict[str, str]:
    """Each language or tool, with the manifest that declares it."""
    found: dict[str, str] = {}
    for manifest in manifests(root):
        words = set(re.findall("[a-z]+", read_text(root, manifest))) if manifest in NAMED_IN else set()
        for name in (MANIFESTS[manifest], *words.intersection(NAMED_IN.get(manifest, ()))):
            found.setdefault(name, manifest)
    return dict(sorted(found.items()))


def commands(sessions: Any, since: int | None = None) -> list[tuple[str, int]]:
    """The normalised commands of the sessions that meet a condition, most used first."""
    query = CallFact.select(CallFact.command, fn.count()).where(CallFact.command != "")
    query = query.where(CallFact.session_id.in_(Session.select(Session.id).where(sessions)))
    if since is not None:
        query = query.where(CallFact.at >= since)
    return list(query.group_by(CallFact.command).order_by(fn.count().desc(), CallFact.command).tuples())


def observed(sessions: Any) -> dict[str, int]:
    """Each language or tool, with the number of calls that ran it."""
    found: Counter[str] = Counter()
    for command, calls in commands(sessions):
        if name := _BY_PROGRAM.get(command.partition(" ")[0]):
            found[name] += calls
    return dict(found.most_common())


def scripts(root: str) -> list[str]:
    """The commands that run the project's own scripts."""
    names = manifests(root)
    found = [
        f"{MANIFESTS[name]} {target}"
        for name in ("Makefile", "justfile")
        if name in names
        for target in _TARGET.findall(read_text(root, name))
    ]
    runner = next((tool for tool in ("pnpm", "yarn", "bun") if tool in map(MANIFESTS.get, names)), "npm")
    with suppress(ValueError, KeyError, TypeError):  # no package.json, or one without scripts
        found += [f"{runner} run {name}" for name in json.loads(read_text(root, "package.json"))["scripts"]]
    return list(dict.fromkeys(found))
