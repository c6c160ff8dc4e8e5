"""Writes Codex rollouts in the format of current releases, for the demo and for tests."""

import difflib
import hashlib
import json
import posixpath
import re
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

Json = dict[str, Any]


class CodexSession:
    """One thread under `home`/.codex. Each method appends to its file at once and moves its clock on."""

    def __init__(
        self,
        home: Path,
        id: str | None = None,
        *,
        cwd: str = "/home/dev/shop",
        at: datetime | str = "2026-03-02T09:00:00Z",
        model: str = "gpt-5.5",
        branch: str | None = "main",
        remote: str | None = None,
        meta: Json | None = None,
    ) -> None:
        start = datetime.fromisoformat(at) if isinstance(at, str) else at
        self.at = start.astimezone(UTC) if start.tzinfo else start.replace(tzinfo=UTC)
        self.home, self.cwd, self.model, self.branch, self.remote = home, str(cwd), model, branch, remote
        self.id = id or _time_ordered_id(self.at, self.cwd)
        name = f"{self.at:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"
        self.path = home / ".codex" / "sessions" / name
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._count = 0
        self._ordinal: int = (meta or {}).get("history_base", {}).get("end_ordinal_exclusive", 0)
        self._turn: str | None = None
        self._total: dict[str, int] = {}
        self._last: dict[str, int] = {}
        header = {"id": self.id, "session_id": self.id, "timestamp": _iso(self.at), "cwd": self.cwd}
        header |= {"originator": "codex-tui", "cli_version": "0.177.3", "source": "vscode"}
        header |= {"model_provider": "openai", "history_mode": "paginated"}
        git = {"branch": branch, "repository_url": remote}
        self._line("session_meta", {**header, "git": git, **(meta or {})})

    def prompt(self, text: str) -> Self:
        self.wait(5)._start_turn()
        self._response("message", id=self._id("msg_"), role="user", content=[_part(text)])
        return self._item("UserMessage", self._id(), content=[_part(text, "text")])

    def reply(
        self,
        text: str,
        *,
        input: int = 1000,
        output: int = 100,
        cache_read: int = 0,
        cache_write: int = 0,
        model: str | None = None,
    ) -> Self:
        self.wait(2)._need_turn()
        message = self._id("msg_")
        self._item("AgentMessage", message, content=[_part(text, "Text")], phase="final_answer")
        self._response("message", id=message, role="assistant", content=[_part(text, "output_text")])
        self._usage(input, output, cache_read, cache_write, model)._token_count()
        return self._end_turn("task_complete", last_agent_message=text)

    def shell(
        self,
        command: str,
        output: str = "",
        *,
        exit_code: int = 0,
        seconds: float = 1,
        unsandboxed: bool = False,
    ) -> Self:
        arguments = {"cmd": command, "workdir": self.cwd}
        if unsandboxed:
            arguments["sandbox_permissions"] = "require_escalated"
        call = self._call("exec_command", arguments)
        self._command(call, command, output, exit_code, seconds)
        header = f"Chunk ID: {call[-6:]}\nWall time: {seconds:.4f} seconds\n"
        return self._output(call, f"{header}Process exited with code {exit_code}\nOutput:\n{output}")

    def script(self, commands: Sequence[tuple[str, str, int]]) -> Self:
        """One `exec` call that runs each (command, output, exit code)."""
        lines = [f"text(await tools.exec_command({json.dumps({'cmd': each[0]})}));" for each in commands]
        call = self._call("exec", "\n".join(lines))
        parts = [_part(f"Script completed\nWall time {len(commands):.1f} seconds\nOutput:\n")]
        for command, output, exit_code in commands:
            self._command(self._id("exec-"), command, output, exit_code, 1)
            parts.append(
                _part(json.dumps({"wall_time_seconds": 1, "exit_code": exit_code, "output": output}))
            )
        return self._output(call, parts, custom=True)

    def edit(self, path: str, old: str, new: str, *, error: str | None = None) -> Self:
        header, *hunk = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=1 << 20))[2:] or [""]
        body = "".join(f"{line}\n" for line in hunk)
        change = {"type": "update", "unified_diff": header + body, "move_path": None}
        return self._patch(path, f"*** Update File: {path}\n@@\n{body}", change, error)

    def write(self, path: str, content: str) -> Self:
        body = "".join(f"+{line}\n" for line in content.splitlines())
        return self._patch(path, f"*** Add File: {path}\n{body}", {"type": "add", "content": content}, None)

    def plan(self, items: Sequence[tuple[str, str]]) -> Self:
        steps = [{"step": text, "status": status} for text, status in items]
        return self._output(self._call("update_plan", {"plan": steps}), "Plan updated")

    def interrupt(self) -> Self:
        self.wait(1)._need_turn()
        return self._end_turn("turn_aborted", reason="interrupted")

    def compact(self) -> Self:
        self.wait(5)._need_turn()
        self._usage(400, 80, 12000, 0)
        self._line("compacted", {"message": "", "compaction_response_id": self._response_id})
        return self._item("ContextCompaction", self._id())

    def limits(self, used_percent: float, window_minutes: int = 300) -> Self:
        resets_at = int(self.wait(1).at.timestamp()) + window_minutes * 60
        window = {"used_percent": used_percent, "window_minutes": window_minutes, "resets_at": resets_at}
        name = "primary" if window_minutes <= 24 * 60 else "secondary"
        limits = {"limit_id": "codex", name: window, "plan_type": "plus"}
        return self._event("token_count", info=None, rate_limits=limits)

    def title(self, text: str) -> Self:
        entry = {"id": self.id, "thread_name": text, "updated_at": _iso(self.at)}
        _append(self.home / ".codex" / "session_index.jsonl", entry)
        return self

    def wait(self, seconds: float) -> Self:
        self.at += timedelta(seconds=seconds)
        return self

    def raw(self, record: Json) -> Self:
        """Append any record. It gets the clock's time unless it has one."""
        _append(self.path, {"timestamp": _iso(self.at), "ordinal": self._ordinal, **record})
        self._ordinal += 1
        return self

    def subagent(self, task: str) -> "CodexSession":
        name = "_".join(re.findall(r"[a-z0-9]+", task.lower())[:3]) or "task"
        path = f"/root/{name}"  # Codex's name for a place in its tree of agents, not a folder
        call = self._call("spawn_agent", {"task_name": name, "message": task, "fork_turns": "none"})
        spawn = {"parent_thread_id": self.id, "agent_path": path}
        source = {"subagent": {"thread_spawn": {**spawn, "depth": 1}}}
        child = self._offspring({**spawn, "session_id": self.id, "source": source})
        self._item("SubAgentActivity", call, kind="started", agent_thread_id=child.id, agent_path=path)
        self._output(call, json.dumps({"task_name": path}))
        child._start_turn()
        text = f"Message Type: NEW_TASK\nTask name: {path}\nSender: /root\nPayload:\n{task}"
        return child._response("agent_message", author="/root", recipient=path, content=[_part(text)])

    def fork(self) -> "CodexSession":
        """A fork as Codex makes it today: it points to this history and inherits the running totals."""
        base = {"thread_id": self.id, "end_ordinal_exclusive": self._ordinal}
        child = self.wait(1)._offspring({"forked_from_id": self.id, "history_base": base})
        child._total = dict(self._total)
        return child

    def _offspring(self, meta: Json) -> "CodexSession":
        return CodexSession(
            self.home, self._id(), cwd=self.cwd, at=self.at, model=self.model,
            branch=self.branch, remote=self.remote, meta=meta,
        )  # fmt: skip

    def _id(self, prefix: str = "") -> str:
        self._count += 1
        return prefix + _time_ordered_id(self.at, f"{self.id}/{self._count}")

    def _line(self, kind: str, payload: Json) -> Self:
        return self.raw({"type": kind, "payload": payload})

    def _event(self, kind: str, /, **fields: object) -> Self:
        return self._line("event_msg", {"type": kind, **fields})

    def _response(self, kind: str, /, **fields: object) -> Self:
        return self._line("response_item", {"type": kind, **fields})

    def _item(self, kind: str, id: str, /, **fields: object) -> Self:
        item = {"type": kind, "id": id, **fields}
        return self._event("item_completed", thread_id=self.id, turn_id=self._turn, item=item)

    def _start_turn(self) -> None:
        self._turn = self._id()
        self._event("task_started", turn_id=self._turn, model_context_window=258400)
        self._line("turn_context", {"turn_id": self._turn, "cwd": self.cwd, "model": self.model})

    def _need_turn(self) -> None:
        if self._turn is None:
            self._start_turn()

    def _end_turn(self, kind: str, **fields: object) -> Self:
        turn, self._turn = self._turn, None
        return self._event(kind, turn_id=turn, **fields)

    def _usage(self, input: int, output: int, read: int, write: int, model: str | None = None) -> Self:
        self._last = {
            "input_tokens": input + read + write,
            "cached_input_tokens": read,
            "cache_write_input_tokens": write,
            "output_tokens": output,
            "reasoning_output_tokens": 0,
            "total_tokens": input + read + write + output,
        }
        self._total = {name: self._total.get(name, 0) + value for name, value in self._last.items()}
        self._response_id = self._id("resp_")
        ids = {"thread_id": self.id, "turn_id": self._turn, "response_id": self._response_id}
        usage = {"model": model or self.model, "usage": self._last, "thread_token_usage": self._total}
        return self._line("token_usage_record", {**ids, **usage})

    def _token_count(self) -> Self:
        info = {"total_token_usage": self._total, "last_token_usage": self._last}
        return self._event("token_count", info=info, rate_limits=None)

    def _call(self, name: str, arguments: Json | str) -> str:
        self.wait(2)._need_turn()
        call = self._id("call_")
        if isinstance(arguments, str):
            self._response("custom_tool_call", name=name, input=arguments, call_id=call)
        else:
            self._response("function_call", name=name, arguments=json.dumps(arguments), call_id=call)
        self._usage(400, 80, 12000, 0)
        return call

    def _output(self, call: str, output: str | list[Json], *, custom: bool = False) -> Self:
        kind = "custom_tool_call_output" if custom else "function_call_output"
        return self._response(kind, call_id=call, output=output)._token_count()

    def _command(self, id: str, command: str, output: str, exit_code: int, seconds: float) -> None:
        self.wait(seconds)._item(
            "CommandExecution",
            id,
            command=["/bin/bash", "-lc", command],
            cwd=f"file://{quote(self.cwd)}",
            source="unified_exec_startup",
            status="failed" if exit_code else "completed",
            aggregated_output=output,
            exit_code=exit_code,
            duration={"secs": int(seconds), "nanos": round(seconds % 1 * 1e9)},
        )

    def _patch(self, path: str, body: str, change: Json, error: str | None) -> Self:
        call = self._call("apply_patch", f"*** Begin Patch\n{body}*** End Patch\n")
        if error is not None:
            return self._output(call, f"apply_patch verification failed: {error}", custom=True)
        done = f"Success. Updated the following files:\n{'A' if change['type'] == 'add' else 'M'} {path}\n"
        changes = {posixpath.join(self.cwd, path): change}
        self._item("FileChange", call, changes=changes, status="completed", stdout=done, stderr="")
        return self._output(call, f"Exit code: 0\nWall time: 0 seconds\nOutput:\n{done}", custom=True)


def _part(text: str, kind: str = "input_text") -> Json:
    return {"type": kind, "text": text}


def _iso(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _time_ordered_id(at: datetime, seed: str) -> str:
    """A version 7 UUID whose random part comes from `seed`."""
    rest = hashlib.sha256(f"{seed}/{at}".encode()).hexdigest()
    return str(uuid.UUID(f"{round(at.timestamp() * 1000):012x}7{rest[:3]}a{rest[3:18]}"))


def _append(path: Path, record: Json) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(record, separators=(",", ":")) + "\n")
