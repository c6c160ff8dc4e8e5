"""The agent's to-do list and plans, from its successful calls."""

import re
from typing import Any

from ingest.records import Call
from ingest.sources.claude.lines import Line, text_of
from ingest.sources.claude.tools import detail

MAX_TASKS = 200
Tasks = dict[str, tuple[str, str]]  # id: text and status


def plan_after(call: Call, line: Line, tasks: Tasks) -> dict[str, Any] | None:
    """A plan event's data, if this call changed the plan. `tasks` is brought up to date."""
    input = call.input
    if call.tool in ("ExitPlanMode", "exit_plan_mode"):
        text = detail(line).plan or text_of(input.get("plan"))
        return {"text": text} if text else None
    if call.tool == "TodoWrite" and isinstance(todos := input.get("todos"), list):
        todos = [todo for todo in todos if isinstance(todo, dict)]
        return {"items": [_item(todo.get("content"), todo.get("status")) for todo in todos]}
    if call.tool == "TaskCreate":
        task, named = detail(line).task, re.search(r"#(\d+)", call.output or "")
        id = str(task.id) if task and task.id else named[1] if named else call.key
        tasks[id] = (call.target or "", "pending")
        if len(tasks) > MAX_TASKS:
            del tasks[next(iter(tasks))]
    elif call.tool == "TaskUpdate" and (id := str(input.get("taskId"))) in tasks:
        text, status = tasks[id]
        tasks[id] = (text_of(input.get("subject")) or text, text_of(input.get("status")) or status)
        if tasks[id][1] == "deleted":
            del tasks[id]
    else:
        return None
    return {"items": [_item(*task) for task in tasks.values()]}


def _item(text: object, status: object) -> dict[str, object]:
    known = status in ("in_progress", "completed")
    return {"text": text_of(text) or "", "status": status if known else "pending"}
