"""Turns the lines of a session's or subagent's transcript into records."""

import re
import zlib
from operator import attrgetter
from typing import Any

import msgspec

from ingest.records import Batch, Call, Event, EventKind, Record, Request, Session, Turn, TurnKind
from ingest.sources.claude import hooks, layout, speech, tools
from ingest.sources.claude.lines import LINE, Attachment, Block, Line, Message, Usage, text_of, tolerant
from ingest.sources.claude.plans import plan_after
from ingest.sources.claude.state import MAX_OPEN_CALLS, State, remember
from ingest.sources.claude.threads import Threads
from ingest.sources.claude.usage import extra_requests, with_usage
from ingest.sources.jsonl import BadLine, LineParser, millis

CONVERSATION = frozenset({"assistant", "user", "attachment", "system", "progress"})
TITLE_RANKS = {"summary": 1, "ai-title": 2, "custom-title": 3}
BOOKKEEPING = frozenset({
    "agent-color", "agent-name", "agent-setting", "api-request", "api-request-blob", "api-request-route",
    "api-request-shape", "atis-latch", "attribution-snapshot", "call-started", "content-replacement",
    "declined-call", "file-history-delta", "file-history-snapshot", "frame-link", "last-prompt", "mode",
    "permission-mode", "pr-link", "queue-operation", "tag", "tools-used", "worktree-state",
})  # fmt: skip

_CALLS = msgspec.json.Decoder(dict[str, Call])
_SKILL_FILE = re.compile(r"[/\\]skills[/\\](?:.*[/\\])?([^/\\]+)[/\\]SKILL\.md$")


class Transcript(LineParser[State]):
    state_type = State

    def __init__(self, path: str, state: State, batch: Batch) -> None:
        super().__init__(path, state, batch)
        self.open_calls = _CALLS.decode(state.open_calls)
        # By key, so that a batch holds only the last word on each.
        self.requests: dict[str, Request] = {}
        self.calls: dict[str, Call] = {}
        self.threads = Threads(path, state, self.open_calls, self.calls)
        self.latest_reply: tuple[str, Usage | None] | None = None
        # Of the line in hand.
        self.session = Session("")
        self.at: int | None = None
        self.flaw: str | None = None

    def line(self, raw: bytes) -> None:
        try:
            line, self.flaw = LINE.decode(raw), None  # nearly always, and two calls fewer
        except ValueError:
            line, self.flaw = tolerant(LINE, raw)
        kind = line.type
        if kind in CONVERSATION:
            self._set_time(line)
            self.session = self.threads.of(line, self.at)
            self._conversation(line)
            if self.flaw:
                raise BadLine(self.flaw)  # only now that the rest of the line is kept
        elif kind in BOOKKEEPING:
            if kind == "queue-operation" and self.state.born is None:
                self._set_time(line)  # a fork writes this before the history that it copies
        elif kind in TITLE_RANKS:
            self._title(line, TITLE_RANKS[kind])
        elif kind == "cost-state":
            if self.state.session:
                self.session, self.at = self.state.session, self.state.at
                self._event("end", f"{self.session.key}:end")
        elif kind:
            self.batch.count_unknown(kind[:60])
        else:
            raise BadLine("it has no type")

    def finish(self) -> list[Session]:
        self.state.open_calls = msgspec.json.encode(self.open_calls)
        records: list[Record] = [*self.requests.values(), *self.calls.values(), *self.batch.records]
        self.batch.records = sorted(records, key=attrgetter("seq"))
        return self.threads.all()

    def _set_time(self, line: Line) -> None:
        try:
            self.at = millis(line.timestamp)
        except BadLine as error:
            self.at, self.flaw = None, str(error)
        if self.at:
            self.state.born = self.state.born or self.at
            self.state.at = self.at

    def _conversation(self, line: Line) -> None:
        if line.type == "assistant" or line.type == "user":
            if line.message is None:
                raise BadLine(self.flaw or "it has no message")
            self.state.uuid = line.uuid
            (self._assistant if line.type == "assistant" else self._user)(line, line.message)
        elif line.attachment:
            self._attachment(line, line.attachment)
        elif line.type == "system":
            self._system(line)
        elif line.type == "progress":
            self._progress(line)

    def _title(self, line: Line, rank: int) -> None:
        # A summary mostly describes some other session, the one that ends in its leaf.
        summary = line.summary if line.leaf_uuid and line.leaf_uuid == self.state.uuid else None
        title = text_of(line.custom_title or line.ai_title or summary)
        if title and rank >= self.state.title_rank:
            self.threads.own(line).title, self.state.title_rank = title, rank

    def _assistant(self, line: Line, message: Message) -> None:
        texts = _texts(message.content)
        if line.is_api_error_message:
            self._event("api_error", line.uuid, status="failed", text="\n".join(texts))
            return
        if message.model == "<synthetic>":
            self._turn(line.uuid, "control", "\n".join(texts))
            return
        if line.attribution_agent and self.session.source:
            self.session.agent = line.attribution_agent
        request = self._request(line, message)
        if texts:
            self._turn(line.uuid, "assistant", "\n".join(texts))
        for block in message.content if isinstance(message.content, list) else ():
            if block.type == "tool_use":
                self._call(line, block, request)

    def _request(self, line: Line, message: Message) -> str:
        """One reply is written as many lines, and early ones can hold a placeholder for its output."""
        key = message.id or line.request_id or self._key(line.uuid)
        usage, replies = message.usage, self.state.replies
        if (key, usage) == self.latest_reply:
            return key
        self.latest_reply = key, usage
        seq, at = replies.get(key) or remember(replies, key, (self._next(), self.at))
        earlier, session = self.requests.get(key), self.session
        if earlier and (usage is None or (usage.output_tokens or 0) < (earlier.output or 0)):
            return key
        request = self.requests[key] = Request(
            session=session.key, key=key, seq=seq, at=at, model=message.model, branch=session.branch
        )
        if usage:
            with_usage(request, usage)
            if usage.iterations and len(usage.iterations) > (usage.iterations[0].type == "message"):
                self.requests.update(
                    (extra.key, extra) for extra in extra_requests(request, usage.iterations)
                )
        return key

    def _call(self, line: Line, block: Block, request: str) -> None:
        call = Call(
            session=self.session.key,
            key=self._key(block.id),
            seq=self._next(),
            at=self.at,
            tool=block.name or "unknown",
            native_id=block.id,
            request=request,
            input=block.input or {},
            cwd=line.cwd or self.session.cwd,
        )
        tools.describe(call)
        self.calls[call.key] = remember(self.open_calls, call.key, call, MAX_OPEN_CALLS)

    def _user(self, line: Line, message: Message) -> None:
        blocks = message.content if isinstance(message.content, list) else []
        answered = False
        for block in blocks:
            if block.type == "tool_result":
                answered = True
                if call := self.open_calls.pop(block.tool_use_id or "", None):
                    self._result(line, block, call)
        if answered and len(blocks) == 1:
            return
        texts = _texts(message.content) or [f"[{b.type}]" for b in blocks if b.type in ("image", "document")]
        if any(text.startswith(speech.INTERRUPT) for text in texts):
            self._event("interrupt", line.uuid)
            texts = [text for text in texts if not text.startswith(speech.INTERRUPT)]
        human = line.origin is not None and line.origin.kind == "human"
        if line.plan_content or (texts and texts[0].startswith(speech.PLAN_HANDOFF) and not human):
            brief = "\n".join(texts)
            self._turn(line.uuid, "brief", brief)
            plan = line.plan_content or brief.removeprefix(speech.PLAN_HANDOFF).strip()
            self._event("plan", line.uuid, data={"text": plan})
        elif texts:
            injected = answered or line.is_meta or line.is_compact_summary or (line.origin and not human)
            self._say(line.uuid, texts, bool(injected))

    def _say(self, key: str | None, texts: list[str], injected: bool) -> None:
        kind, text, skill = speech.classify(texts)
        if injected:
            kind = "context"
        elif kind == "prompt" and self.session.source:
            kind = "brief"
        self._turn(key, kind, text)
        if skill and kind == "prompt":
            self._event("skill", key, name=skill, status="typed")

    def _result(self, line: Line, block: Block, call: Call) -> None:
        self.calls[call.key] = call
        hook_recorded = call.refused_by is not None
        tools.finish(call, block, line)
        if self.at and call.at and self.at >= call.at and call.status in ("ok", "error"):
            call.duration_ms = self.at - call.at
        if call.status != "ok":
            if call.refused_by == "rule" and not hook_recorded and (fire := hooks.from_refusal(call, line)):
                self._hook(f"{call.key}:blocked", fire)
        elif call.action == "read":
            if (
                call.target
                and call.target.endswith("SKILL.md")
                and (skill := _SKILL_FILE.search(call.target))
            ):
                self._event("skill", call.key, name=skill[1], status="read")
        elif call.action == "skill" and call.target:
            self._event("skill", call.key, name=call.target, status="called")
        elif call.action == "plan":
            if plan := plan_after(call, line, self.state.tasks):
                self._event("plan", call.key, data=plan)
        elif call.action == "subagent" and (agent := tools.detail(line).agent_id):
            call.child = layout.subagent(self.session.parent or self.session.key, agent).key

    def _attachment(self, line: Line, attachment: Attachment) -> None:
        if status := hooks.ATTACHED.get(attachment.type or ""):
            fire = hooks.from_attachment(attachment, status)
            call = self.open_calls.get(fire.occasion or "")
            if call and fire.event == "PreToolUse" and attachment.type == "hook_blocking_error":
                call.refused_by, self.calls[call.key] = "rule", call
            self._hook(line.uuid, fire)
        elif attachment.type == "queued_command":
            prompt, origin = attachment.prompt, attachment.origin
            parts = prompt if isinstance(prompt, list) else [{"text": prompt}]
            texts = [text for part in parts if isinstance(part, dict) and (text := text_of(part.get("text")))]
            machine = isinstance(origin, dict) and origin.get("kind") != "human"
            injected = machine or attachment.is_meta or attachment.command_mode not in (None, "prompt")
            self._say(attachment.source_uuid or line.uuid, texts, bool(injected))

    def _system(self, line: Line) -> None:
        content = text_of(line.content) or ""
        if line.subtype == "compact_boundary":
            about = line.compact_metadata
            trigger, tokens = (about.trigger, about.pre_tokens) if about else (None, None)
            self._event("compaction", line.uuid, name=trigger, data={"tokens_before": tokens})
        elif line.subtype == "api_error":
            self._event("api_error", line.uuid, status="retried", text=_error_text(line.error) or content)
        elif line.subtype == "stop_hook_summary":
            recent = self.state.hooks.items()
            explained = any(key.startswith(f"{line.tool_use_id}:") and was != "ok" for key, was in recent)
            for number, fire in enumerate(hooks.from_stop_summary(line, explained)):
                self._hook(line.uuid and f"{line.uuid}:{number}", fire, unless_known=True)
        elif line.subtype in ("local_command", "model_refusal_fallback"):
            self._turn(line.uuid, "control", speech.classify([content]).text)
        elif notice := hooks.from_notice(content):
            self._hook(line.uuid, notice._replace(occasion=line.tool_use_id))

    def _progress(self, line: Line) -> None:
        if (data := line.data) is None:
            return
        if data.type == "hook_progress":
            # A callback is Claude Code's own, and Stop hooks get a summary.
            if data.command != "callback" and data.hook_event != "Stop":
                fire = hooks.Fire(data.hook_event, text_of(data.command), None, None, line.tool_use_id)
                self._hook(line.uuid, fire)
        elif data.type == "agent_progress" and data.agent_id and isinstance(data.message, Line):
            self._set_time(data.message if data.message.timestamp else line)
            self.session = self.threads.relayed(line, data.agent_id, self.at)
            self._conversation(data.message)

    def _hook(self, key: str | None, fire: hooks.Fire, unless_known: bool = False) -> None:
        if fire.occasion and fire.command:
            # One run can be recorded at its start, at its end and in a summary.
            key = f"{fire.occasion}:{fire.event}:{zlib.crc32(fire.command.encode()):x}"
            if unless_known and key in self.state.hooks:
                return
            if fire.status and fire.event == "Stop":
                remember(self.state.hooks, key, fire.status)
        data: dict[str, Any] = {"event": fire.event}
        if isinstance(fire.duration_ms, int | float) and 0 <= fire.duration_ms < 1e12:
            data["duration_ms"] = round(fire.duration_ms)
        if fire.occasion and fire.event and ("ToolUse" in fire.event or "Permission" in fire.event):
            data["call"] = fire.occasion
        self._event("hook", key, name=fire.command, status=fire.status, text=fire.text, data=data)

    def _turn(self, key: str | None, kind: TurnKind, text: str) -> None:
        if text and not text.isspace():
            key, session = self._key(key), self.session.key
            turn = Turn(session=session, key=key, seq=self._next(), at=self.at, kind=kind, text=text)
            self.batch.records.append(turn)

    def _event(self, kind: EventKind, key: str | None, **fields: Any) -> None:
        key, session = f"{kind}:{self._key(key)}", self.session.key
        event = Event(session=session, key=key, seq=self._next(), at=self.at, kind=kind, **fields)
        self.batch.records.append(event)

    def _key(self, recorded: str | None) -> str:
        return recorded or f"{self.session.key}:{self.state.seq}"

    def _next(self) -> int:
        self.state.seq += 1
        return self.state.seq


def _texts(content: str | list[Block] | None) -> list[str]:
    if isinstance(content, list):
        return [block.text for block in content if block.text]
    return [content] if content else []


def _error_text(error: object) -> str | None:
    """The status and message of an API error, which older releases nest twice."""
    status = None
    while isinstance(error, dict):
        if formatted := text_of(error.get("formatted")):
            return formatted
        status = status or error.get("status")
        error = error.get("message") or error.get("error") or error.get("cause") or error.get("code")
    return " ".join(str(part) for part in (status, error) if part) or None
