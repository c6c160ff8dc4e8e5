"""Who said what. Codex stores each message twice: as the model saw it, and as it was displayed."""

import re

from msgspec import Struct

from ingest.sources.codex.thread import Thread
from ingest.sources.codex.wire import Payload, string, texts

# Editors and the desktop app put open files or review comments before this heading.
REQUEST_HEADING = "## My request for Codex:"
# The guardian gets a copy of its parent's history, and then what it is to judge between these marks.
APPROVAL = "\n>>> APPROVAL REQUEST"

_INJECTED = re.compile(
    r"\s*(?:# AGENTS\.md instructions|Warning: (?:apply_patch was requested|The maximum number of unified)"
    r"|<(?:environment_context|user_instructions|INSTRUCTIONS|skill|hook_prompt|user_shell_command"
    r"|user_action|turn_aborted|subagent_notification|recommended_plugins|goal_context|heartbeat"
    r"|codex_internal_context|system-reminder|task-notification)[\s>])"
)
_TAGGED = re.compile(r"\s*</?(?:image\b|[a-z]+[_-][a-z_-]+[\s>])")
_HOOK_PROMPT = re.compile(r'\s*<hook_prompt hook_run_id="([\w-]*)[^>]*>(.*)</hook_prompt>', re.DOTALL)
_SKILL = re.compile(r"\s*<skill>\s*<name>([^<]+)</name>")
_CWD = re.compile(r"<cwd>([^<]+)</cwd>|Current working directory: (.+)")
_USER_COMMAND = re.compile(r"\s*<user_shell_command>\s*<command>(.*?)</command>", re.DOTALL)


class SpeechState(Struct):
    displayed: bool = False  # the file has prompt events, which alone say what was typed
    guess: tuple[str, int] | None = None  # key and seq of a prompt whose event may follow
    unpaired: str | None = None  # which copy of the last reply has been seen


class Speech:
    def __init__(self, state: SpeechState, thread: Thread) -> None:
        self.state = state
        self.thread = thread

    def typed(self, text: str) -> None:
        """A prompt as displayed."""
        self.state.displayed = True
        guess, self.state.guess = self.state.guess, None
        if not _INJECTED.match(text):
            self._prompt(text, guess)

    def reply(self, text: str, copy: str) -> None:
        state = self.state
        state.guess = None
        if state.unpaired not in (None, copy):
            state.unpaired = None
        elif text:
            state.unpaired = copy
            self.thread.turn("assistant", text)

    def message(self, payload: Payload) -> None:
        """A message as the model saw it."""
        kinds = (payload.origin and payload.origin.content_item_kinds) or []
        if payload.role == "assistant":
            self.reply("\n".join(texts(payload.content)), "sent")
        elif payload.role == "user":
            parts = [text for text in texts(payload.content) if not self._injected(text)]
            by_person = not kinds or any(kind.startswith("user.") for kind in kinds)
            if parts and by_person and not self.state.displayed:
                self.state.guess = self._prompt("\n".join(parts), None)
        elif "hooks.additional_context" in kinds:
            self.thread.event("hook", status="context", text="\n".join(texts(payload.content)))

    def between_agents(self, payload: Payload) -> None:
        text = "\n".join(texts(payload.content))
        if text.startswith("Message Type: NEW_TASK"):
            header, _, task = text.partition("\nPayload:\n")
            # The task is usually encrypted, which leaves only its name.
            name = header.partition("Task name: ")[2].partition("\n")[0]
            self.thread.turn("brief", task.strip() or name or text)
        elif text:
            self.thread.turn("context", text)

    def _prompt(self, text: str, replaces: tuple[str, int] | None) -> tuple[str, int]:
        thread, place = self.thread, self.thread.place
        self.state.unpaired = None
        if not place.subagent:
            text = text.rpartition(REQUEST_HEADING)[2].strip() or text
        elif thread.session.agent == "guardian":
            text = text.rpartition(f"{APPROVAL} START")[2].partition(f"{APPROVAL} END")[0].strip() or text
        if place.turn is None and not replaces:
            place.scope = str(place.at or "")
        turn = thread.turn("brief" if place.subagent else "prompt", text or "[image]")
        if replaces:
            del thread.records[turn.key]
            turn.key, turn.seq = replaces
            thread.add(turn)
        return turn.key, turn.seq

    def _injected(self, text: str) -> bool:
        """Whether Codex wrote this part itself. Keeps what such a part tells."""
        if not (_INJECTED.match(text) or (_TAGGED.match(text) and text.rstrip().endswith(">"))):
            return False
        thread = self.thread
        if found := _SKILL.match(text):
            thread.event("skill", name=found[1].strip(), status="typed")
        elif found := _HOOK_PROMPT.match(text):
            event = "".join(word.title() for word in re.split("[_-]", found[1]))
            thread.event("hook", status="blocked", text=found[2], data={"event": event})
        elif found := _USER_COMMAND.match(text):
            thread.turn("control", f"!{found[1].strip()}")
        elif thread.session.cwd is None and (found := _CWD.search(text)):
            thread.session.cwd = thread.place.cwd = found[1] or found[2]
        return True


def error_text(error: object) -> str | None:
    return string(error, "message") or string(error)
