"""Rollout lines as older Codex releases wrote them, and a way to read a file to its end."""

import json
from datetime import UTC, datetime, timedelta

from ingest.records import Call, Event, Request, Turn
from ingest.sources.codex import reader

START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def iso(second):
    return (START + timedelta(seconds=second)).isoformat(timespec="milliseconds")


def uuid7(second, tail=0):
    digits = f"{round((START.timestamp() + second) * 1000):012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-{tail:012x}"


def line(second, kind, /, **payload):
    return {"timestamp": iso(second), "type": kind, "payload": payload}


def header(second, id, **more):
    return line(second, "session_meta", id=id, timestamp=iso(second), cwd="/home/dev/shop", **more)


def event(second, kind, /, **more):
    return line(second, "event_msg", type=kind, **more)


def response(second, kind, /, **more):
    return line(second, "response_item", type=kind, **more)


def message(second, role, *parts, **more):
    content = [{"type": "input_text", "text": part} for part in parts]
    return response(second, "message", role=role, content=content, **more)


def prompt(second, text, turn=None):
    opening = [event(second, "task_started", turn_id=turn)] if turn else []
    context = line(second, "turn_context", model="gpt-5.5", turn_id=turn)
    return [*opening, context, message(second, "user", text), event(second, "user_message", message=text)]


def usage(input, output, cached=0, reasoning=0):
    return {
        "input_tokens": input,
        "cached_input_tokens": cached,
        "output_tokens": output,
        "reasoning_output_tokens": reasoning,
    }


def count(second, total, last):
    return event(second, "token_count", info={"total_token_usage": total, "last_token_usage": last})


def call(second, id, name, arguments):
    if isinstance(arguments, str):
        return response(second, "custom_tool_call", call_id=id, name=name, input=arguments)
    return response(second, "function_call", call_id=id, name=name, arguments=json.dumps(arguments))


def output(second, id, *parts):
    given = parts[0] if len(parts) == 1 else [{"type": "input_text", "text": part} for part in parts]
    return response(second, "function_call_output", call_id=id, output=given)


def write(home, lines, name=None):
    name = name or lines[0]["payload"]["id"]
    path = home / ".codex/sessions/2026/03/02" / f"rollout-2026-03-02T09-00-00-{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(each) + "\n" for each in lines))
    return path


class Read:
    """All that a file has given so far."""

    def __init__(self, path):
        self.path, self.cursor, self.by_key = path, None, {}
        self.session, self.bad_lines, self.unknown = None, 0, {}
        self.again()

    def again(self):
        batch = reader.read(str(self.path), self.cursor)
        self.cursor = batch.cursor
        self.by_key |= {(type(record), record.key): record for record in batch.records}
        self.session = batch.sessions[0] if batch.sessions else None
        self.bad_lines += batch.bad_lines
        self.unknown |= batch.unknown
        return self.again() if batch.more else self

    def of(self, shape):
        return sorted((each for each in self.by_key.values() if type(each) is shape), key=lambda r: r.seq)

    @property
    def calls(self):
        return self.of(Call)

    @property
    def tokens(self):
        return sum(r.input + r.output + r.cache_read + r.cache_write for r in self.of(Request))

    def turns(self, kind):
        return [turn.text for turn in self.of(Turn) if turn.kind == kind]

    def events(self, kind):
        return [each for each in self.of(Event) if each.kind == kind]
