"""What a file's place below `projects/` says about it."""

from pathlib import PurePath

from ingest.records import Session

TRANSCRIPT = ".jsonl"
META = ".meta.json"
MODEL_CALLS = "calls.jsonl.record"
SUFFIXES = (TRANSCRIPT, META, MODEL_CALLS)


def is_source(relative_path: str) -> bool:
    *folders, name = relative_path.replace("\\", "/").split("/")
    if "subagents" in folders[1:]:
        # A workflow's journal.jsonl is no session.
        return name == MODEL_CALLS or (name.startswith("agent-") and name.endswith((TRANSCRIPT, META)))
    return name.endswith(TRANSCRIPT) and {"memory", "tool-results"}.isdisjoint(folders[1:])


def agent_id(path: str) -> str | None:
    name = PurePath(path).name
    return name.removeprefix("agent-").partition(".")[0] if name.startswith("agent-") else None


def owner(path: str) -> str | None:
    """The session whose `subagents` folder holds this file."""
    folders = PurePath(path).parts[:-1]
    for place in range(len(folders) - 1, 0, -1):
        if folders[place] == "projects":
            break
        if folders[place] == "subagents":
            return folders[place - 1]
    return None


def subagent(parent: str | None, agent: str) -> Session:
    # Early agent ids have seven digits, so they are unique only within their parent.
    return Session(f"{parent or ''}/{agent}", id=agent, parent=parent, source="claude-subagent")
