"""One rollout file: its header, and each line's way to the part that understands it."""

from contextlib import suppress

import msgspec
from msgspec import Struct, field

from ingest.records import Batch, Session
from ingest.sources.codex import items, replay, tools
from ingest.sources.codex.calls import Calls
from ingest.sources.codex.files import thread_named_by
from ingest.sources.codex.speech import Speech, SpeechState, error_text
from ingest.sources.codex.thread import Place, Thread
from ingest.sources.codex.usage import Meter, UsageState
from ingest.sources.codex.wire import FlawedLine, Payload, read_line, string, texts
from ingest.sources.jsonl import BadLine, LineParser, millis

# Room for the records of each line of the file that a reverted thread continues.
SEQ_PER_LINE = 16

UNUSED = {
    "world_state", "inter_agent_communication", "inter_agent_communication_metadata",
    # Response items.
    "reasoning", "additional_tools", "configuration_update", "ghost_snapshot", "compaction",
    "compaction_summary", "context_compaction", "image_generation_call",
    # Events.
    "agent_reasoning", "agent_reasoning_raw_content", "context_compacted", "item_started",
    "exec_command_begin", "patch_apply_begin", "mcp_tool_call_begin", "web_search_begin",
    "entered_review_mode", "exited_review_mode", "thread_rolled_back", "thread_goal_updated",
    "undo_completed", "turn_diff", "plan_update", "view_image_tool_call", "image_generation_end",
    "guardian_assessment", "collab_agent_spawn_end", "collab_agent_interaction_end",
    "collab_waiting_end", "collab_close_end", "collab_resume_end", "dynamic_tool_call_request",
    "dynamic_tool_call_response", "warning", "stream_error",
    # Items.
    "Reasoning", "ContextCompaction", "HookPrompt", "CollabAgentToolCall", "ImageView",
    "ImageGeneration", "DynamicToolCall", "EnteredReviewMode", "ExitedReviewMode", "Sleep",
}  # fmt: skip

_REPORTS = {*items.COMMANDS, *items.PATCHES, *items.MCP_CALLS, *items.SEARCHES}


class State(Struct):
    place: Place = field(default_factory=Place)
    copy: replay.ReplayState = field(default_factory=replay.ReplayState)
    usage: UsageState = field(default_factory=UsageState)
    speech: SpeechState = field(default_factory=SpeechState)
    calls: bytes = b""


class RolloutParser(LineParser[State]):
    state_type = State

    def __init__(self, path: str, state: State, batch: Batch) -> None:
        super().__init__(path, state, batch)
        self.place = state.place
        if state.place.session:
            self._attach(state.place.session)

    def line(self, raw: bytes) -> None:
        line = read_line(raw)
        payload, kind = line.payload, line.type
        if payload is None:
            if kind in ("session_meta", "turn_context", "token_usage_record", "response_item", "event_msg"):
                raise BadLine(f"the {kind} record has no payload")
            if kind and kind not in UNUSED:
                self.batch.count_unknown(kind)
            return
        place, bad_time = self.place, None
        try:
            place.at = millis(line.timestamp) or place.at
        except BadLine as error:
            bad_time = error  # the line still counts, at the time of the one before
        if place.session is None:
            self._header(payload if kind == "session_meta" else Payload())
        if kind == "session_meta":
            self.state.copy.declared |= payload.id not in (None, self.thread.id)
        elif self.state.copy.open and self.replay.copied(line, payload, place.at):
            self._copied(kind, payload)
        elif kind == "response_item":
            self._response(payload)
        elif kind == "event_msg":
            self._event(payload.item if payload.type == "item_completed" and payload.item else payload)
        else:
            self._record(kind or "", payload)
        if bad_time:
            raise bad_time
        if type(line) is FlawedLine:
            raise BadLine(line.flaw)

    def finish(self) -> list[Session]:
        if self.place.session is None:
            return []
        self.batch.records = list(self.thread.records.values())
        self.state.calls = self.calls.save()
        return [self.place.session]

    def _attach(self, session: Session) -> None:
        self.thread = Thread(self.place, session)
        self.replay = replay.Replay(self.state.copy, self.path)
        self.meter = Meter(self.state.usage, self.thread)
        self.speech = Speech(self.state.speech, self.thread)
        self.calls = Calls(self.state.calls, self.thread)

    def _header(self, head: Payload) -> None:
        place, state = self.place, self.state
        born = place.at
        with suppress(BadLine):
            born = millis(head.timestamp) or born
        session = Session(
            head.id or thread_named_by(self.path),
            born=born,
            cwd=head.cwd,
            branch=string(head.git, "branch"),
            remote=string(head.git, "repository_url"),
            version=head.cli_version,
        )
        role = head.source.get("subagent") if isinstance(head.source, dict) else None
        spawn = role.get("thread_spawn") if isinstance(role, dict) else None
        place.subagent = bool(role or head.parent_thread_id)
        if place.subagent:
            parent = head.parent_thread_id or string(spawn, "parent_thread_id") or head.session_id
            session.parent = parent if parent != session.key else None
            session.agent = string(role) or string(role, "other") or string(spawn, "agent_role") or "default"
        elif head.forked_from_id != session.key:
            session.forked_from = head.forked_from_id
        place.cwd, place.provider = head.cwd, head.model_provider
        place.itemized = head.history_mode == "paginated"
        if head.history_base:
            place.seq = head.history_base.end_ordinal_exclusive * SEQ_PER_LINE
        state.usage.inherits = bool(head.history_base or head.subagent_history_start_ordinal)
        state.copy = replay.start(head, session.parent if spawn else None, born, place.at)
        self._attach(session)
        self._settings(head)

    def _copied(self, kind: str | None, payload: Payload) -> None:
        """Of an ancestor's line, only the settings and the running total carry over."""
        if payload.info:
            self.meter.counters(payload.info, copied=True)
        elif kind == "turn_context":
            self._settings(payload)
        elif payload.thread_settings:
            self._thread_settings(payload.thread_settings)

    def _settings(self, given: Payload) -> None:
        place = self.place
        place.model = given.model or place.model
        place.provider = given.model_provider_id or place.provider
        if given.cwd:
            place.cwd = tools.local_path(given.cwd)
            self.thread.session.cwd = self.thread.session.cwd or place.cwd
        if given.service_tier is not msgspec.UNSET:
            place.tier = given.service_tier

    def _thread_settings(self, settings: Payload) -> None:
        self.place.tier = None  # they are given whole, so a tier left out was switched off
        self._settings(settings)

    def _enter_turn(self, turn: str | None) -> None:
        if turn and turn != self.place.turn:
            self.place.turn = self.place.scope = turn
            self.state.usage.recorded = False
            self.state.speech.unpaired = None

    def _record(self, kind: str, payload: Payload) -> None:
        if kind == "token_usage_record":
            provisional = self.thread.request_key()
            if key := self.meter.record(payload):
                self.calls.link(provisional, key)
        elif kind == "turn_context":
            self._enter_turn(payload.turn_id)
            self._settings(payload)
        elif kind == "compacted":
            before = self.meter.compaction(payload.compaction_response_id)
            self.thread.event("compaction", data={"tokens_before": before} if before else {})
        elif kind not in UNUSED:
            self.batch.count_unknown(kind)

    def _response(self, payload: Payload) -> None:
        kind = payload.type
        if kind in ("function_call_output", "custom_tool_call_output", "tool_search_output"):
            self.calls.output(payload.call_id or "", texts(payload.output) or [""])
        elif kind in ("function_call", "custom_tool_call"):
            self._call(payload, tools.tool_name(payload), payload.arguments or payload.input)
        elif kind == "message":
            self.state.usage.inherits &= payload.role != "assistant"
            self.speech.message(payload)
        elif kind == "local_shell_call":
            self._call(payload, "local_shell", payload.action)
        elif kind == "tool_search_call":
            self._call(payload, "tool_search", payload.arguments)
        elif kind == "web_search_call":
            self.calls.finished(items.read_ended(payload, self._call_id(payload)))
        elif kind == "agent_message":
            self.speech.between_agents(payload)
        elif kind not in UNUSED:
            self.batch.count_unknown(f"response_item/{kind}")

    def _call_id(self, payload: Payload) -> str:
        return payload.call_id or payload.id or f"{self.place.scope}:c{self.place.seq}"

    def _call(self, payload: Payload, tool: str, arguments: object) -> None:
        self.state.usage.inherits = False
        self.state.speech.guess = None
        self.calls.start(self._call_id(payload), tool, arguments)

    def _event(self, payload: Payload) -> None:
        kind, thread = payload.type, self.thread
        if kind == "token_count":
            if payload.info:
                self.meter.counters(payload.info, copied=False)
            if payload.rate_limits:
                self.meter.limits(payload.rate_limits)
        elif kind in _REPORTS:
            id = payload.call_id or payload.id or ""
            # The person's own `!` commands are not calls, and the provider's searches come as responses.
            if payload.source != "user_shell" and not id.startswith("ws_"):
                self.calls.end(items.read_ended(payload, id))
        elif kind in ("agent_message", "AgentMessage"):
            self.speech.reply(payload.message or "\n".join(texts(payload.content)), "displayed")
        elif kind in ("user_message", "UserMessage"):
            if self.place.turn is None:  # nothing else marks where a turn starts
                self.state.usage.recorded = False
            self.speech.typed(payload.message or "\n".join(texts(payload.content)))
        elif kind in replay.TURN_STARTS:
            self._enter_turn(payload.turn_id)
        elif kind in ("task_complete", "turn_complete", "error"):
            if text := error_text(payload.error) or payload.message:
                thread.event("api_error", text=text)
        elif kind == "thread_settings_applied":
            self._thread_settings(payload.thread_settings or Payload())
        elif kind == "turn_aborted":
            self.calls.abort()
            if payload.reason in (None, "interrupted"):
                thread.event("interrupt")
        elif kind in ("sub_agent_activity", "SubAgentActivity"):
            if payload.kind == "started" and payload.agent_thread_id:
                self.calls.spawned(payload.event_id or payload.id or "", payload.agent_thread_id)
        elif kind == "Plan":
            thread.event("plan", text=payload.text, data={"text": payload.text})
        elif kind == "thread_name_updated":
            thread.session.title = payload.thread_name
        elif kind not in UNUSED:
            self.batch.count_unknown(f"event_msg/{kind}")
