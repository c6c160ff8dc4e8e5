"""Cards for tests, and their hooks called in this process."""

import json
import math

from ax_tui.cards import delivery, feedback, index
from ax_tui.hooks import Event
from ax_tui.settings import load_settings

MIGRATIONS = "Never edit an applied migration, because teammates already ran it.\n\nAdd a new one instead."
ASK = "How should I change this database migration?"


class Deck:
    def __init__(self, home):
        self.home, self.folder = home, home / ".ax/cards"

    def raw(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def add(self, id="rules/migrations", title="Database migrations", body=MIGRATIONS, **head):
        lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in head.items())
        return self.raw(f"{id}.md", f"---\ntitle: {title}\n{''.join(lines)}---\n{body}\n")

    def configure(self, **values):
        path = self.home / ".config/ax/config.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("[cards]\n" + "".join(f"{key} = {json.dumps(values[key])}\n" for key in values))

    def opened(self, **options):
        return index.opened(load_settings(), **options)

    def event(self, session, cwd=None, **more):
        return Event("claude", {"session_id": session, "cwd": str(cwd or self.home), **more})

    def start(self, session="s1", source="startup", cwd=None):
        with self.opened() as db:
            return delivery.at_start(db, self.event(session, cwd, source=source))

    def prompt(self, text=ASK, session="s1", cwd=None, synced=True, deadline=math.inf):
        with self.opened(synced=synced) as db:
            return delivery.at_prompt(db, self.event(session, cwd, prompt=text), deadline)

    def end(self, session="s1"):
        with self.opened() as db:
            delivery.at_end(db, self.event(session))

    def counters(self, id="rules/migrations"):
        with self.opened() as db:
            return feedback.read(db, [id])[id]
