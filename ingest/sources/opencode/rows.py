"""Rows of the `session_message` table, put in the shape of the older messages and parts."""

from ingest.records import Batch
from ingest.sources.loose import Json, first, obj, objects, string, texts
from ingest.sources.opencode.messages import Message

_UNUSED = {"synthetic", "system", "shell", "skill", "idle", "agent-switched", "model-switched"}


def as_messages(batch: Batch, row_id: str, kind: str, at: int | None, data: Json) -> list[Message]:
    if kind == "user":
        return [Message(row_id, at, {"role": "user"}, [{"type": "text", "text": data.get("text")}])]
    if kind == "assistant":
        return [Message(row_id, at, _reply(data), [_part(block) for block in objects(data.get("content"))])]
    if kind == "compaction" and data.get("status", "completed") == "completed":
        mark = {"type": "compaction", "auto": data.get("reason") == "auto"}
        return [
            Message(row_id, at, {"role": "user"}, [mark]),
            Message(row_id, at, _reply(data) | {"summary": True}, []),
        ]
    if kind != "compaction" and kind not in _UNUSED:
        batch.count_unknown(f"session_message/{kind}")
    return []


def _reply(data: Json) -> Json:
    model, error = obj(data.get("model")), obj(data.get("error"))
    aborted = "abort" in string(error.get("type"))
    return data | {
        "role": "assistant",
        "modelID": first(model, "id", "modelID") or data.get("modelID"),
        "providerID": model.get("providerID") or data.get("providerID"),
        "error": error and {"name": "MessageAbortedError" if aborted else error.get("type"), "data": error},
    }


def _part(block: Json) -> Json:
    if block.get("type") != "tool":
        return block
    state, times = obj(block.get("state")), obj(block.get("time"))
    older = {
        "output": first(state, "output") or "\n".join(texts(state.get("content"))),
        "error": first(state, "error") or first(obj(state.get("error")), "message"),
        "metadata": state.get("metadata") or state.get("structured"),
        "time": {"start": times.get("ran") or times.get("created"), "end": times.get("completed")},
    }
    return {
        "type": "tool",
        "tool": block.get("name"),
        "callID": first(block, "callID", "id"),
        "state": state | older,
    }
