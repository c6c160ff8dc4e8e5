"""Where a card applies."""

import hashlib
import os

from ax_tui.hooks.git import Git
from ingest.git import layout

RANKS = {"global": 0, "dir": 0, "lang": 1, "repo": 2, "branch": 3}
LANGUAGES = {
    "pyproject.toml": "python", "requirements.txt": "python", "setup.py": "python", "Pipfile": "python",
    "package.json": "javascript node", "tsconfig.json": "typescript", "deno.json": "typescript",
    "Cargo.toml": "rust", "go.mod": "go", "Gemfile": "ruby", "composer.json": "php", "mix.exs": "elixir",
    "pom.xml": "java", "build.gradle": "java", "build.gradle.kts": "java kotlin", "build.sbt": "scala",
    "Package.swift": "swift", "pubspec.yaml": "dart", "CMakeLists.txt": "c cpp", "build.zig": "zig",
    "global.json": "csharp", "Directory.Build.props": "csharp",
}  # fmt: skip


def rank(scope: str) -> int:
    return RANKS[scope.partition(":")[0]]


def of_folder(folder: str) -> str:
    return "dir:" + hashlib.sha256(os.fsencode(os.path.realpath(folder))).hexdigest()[:12]


def repo_names(place: layout.Place) -> list[str]:
    """By its remote, then by its folder. Every worktree gives the same."""
    folder = layout.clone_folder(place.git_dir)
    names = (layout.plain_name(remote, folder).lower() for remote in (layout.origin(place.git_dir), None))
    return list(dict.fromkeys(name.encode(errors="replace").decode() for name in names))


def of_project(project: str | None, root: str | None) -> str:
    """The scope for something learned in a project's sessions."""
    if not project:
        return "global"
    if root and os.path.isdir(root):
        place = layout.nearest(root)
        return f"repo:{repo_names(place)[0]}" if place else of_folder(root)
    return f"repo:{project.rpartition('/')[2].lower()}"


def here(cwd: str) -> list[str]:
    """Every scope that holds in a folder."""
    folder = os.path.realpath(cwd)
    place = layout.nearest(folder)
    root = place.path if place else folder
    manifests = [name for name in LANGUAGES if os.path.exists(os.path.join(root, name))]
    found = ["global", *(f"lang:{name}" for manifest in manifests for name in LANGUAGES[manifest].split())]
    if place:
        names, branch = repo_names(place), Git().current_branch(root)
        found += [f"repo:{name}" for name in names]
        found += [f"branch:{name}@{branch}" for name in names if branch and branch.isprintable()]
    while (scope := of_folder(folder)) not in found:
        found.append(scope)
        folder = os.path.dirname(folder)
    return list(dict.fromkeys(found))
