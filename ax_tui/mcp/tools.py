"""The read-only tools. Each covers the views of a few commands, and is described from the registry."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ax_tui.catalog import views_for
from models.errors import UsageError
from models.views.registry import View

# For a view whose command has no limit: a model has no use for every session ever.
DEFAULT_LIMIT = 50


@dataclass
class ViewTool:
    name: str
    purpose: str
    words: tuple[str, ...]
    default: str | None = None  # the view for a call that names none

    @cached_property
    def views(self) -> dict[str, View]:
        """By the name that a caller gives. The first command's go without its word, if that is clear."""
        found = [view for word in self.words for view in views_for(word)]
        short = {view.name: view.name.removeprefix(f"{self.words[0]} ") for view in found}
        return {view.name if short[view.name] in short else short[view.name]: view for view in found}

    @property
    def description(self) -> str:
        if len(self.views) == 1:
            return f"{self.purpose} {next(iter(self.views.values())).meaning}"
        # Clients cut a long description short, so the meanings go with the `view` argument.
        return f"{self.purpose} Views: {', '.join(self.views)}."

    @property
    def _guide(self) -> str:
        lines = ["The view to run. In brackets are its own arguments; * marks a required one."]
        for name, view in self.views.items():
            own = [p for p in view.params if p.name != "limit" and p not in view.scope_params.values()]
            listed = ", ".join(p.name + "*" * (p.default is ...) for p in own)
            lines.append(f"{name}{f' ({listed})' if listed else ''}: {view.meaning}")
        return "\n".join(lines)

    @property
    def schema(self) -> dict[str, Any]:
        if len(self.views) == 1:
            (view,) = self.views.values()
            required = [param.name for param in view.params if param.default is ...]
            return {"type": "object", "properties": _properties(view), "required": required}
        uses: dict[str, dict[str, dict[str, Any]]] = {}
        for name, view in self.views.items():
            for argument, schema in _properties(view).items():
                uses.setdefault(argument, {})[name] = schema
        chooser = {"type": "string", "enum": list(self.views), "description": self._guide}
        if self.default:
            chooser["default"] = self.default
        properties = {"view": chooser} | {argument: _merged(schemas) for argument, schemas in uses.items()}
        return {"type": "object", "properties": properties, "required": [] if self.default else ["view"]}

    def choose(self, arguments: dict[str, Any]) -> tuple[View, dict[str, Any]]:
        """The view that a call asks for, and its checked arguments."""
        given = {name.replace("-", "_"): value for name, value in arguments.items()}
        name = given.pop("view", None) or self.default or (len(self.views) == 1 and next(iter(self.views)))
        if not isinstance(name, str) or name not in self.views:
            raise UsageError(f"Set `view` to one of {', '.join(self.views)}.")
        view = self.views[name]
        checked = view.parse(given)
        if checked.get("limit", 0) is None:
            checked["limit"] = DEFAULT_LIMIT
        return view, checked


def _properties(view: View) -> dict[str, dict[str, Any]]:
    properties = {}
    for name, schema in view.model.model_json_schema()["properties"].items():
        # Leaving an argument out is the one way to say "none", which keeps the schema plain for any client.
        (kind, *_) = (choice for choice in schema.pop("anyOf", [{}]) if choice.get("type") != "null")
        properties[name] = {
            key: value for key, value in (kind | schema).items() if key != "title" and value is not None
        }
    return properties


def _merged(by_view: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """One schema for an argument that several views read, each perhaps in its own way."""
    first, *others = schemas = list(by_view.values())
    merged = {key: value for key, value in first.items() if all(other.get(key) == value for other in others)}
    merged.setdefault("type", "string")
    meanings: dict[str, list[str]] = {}
    for name, schema in by_view.items():
        choices = "" if "enum" in merged or "enum" not in schema else f" One of {', '.join(schema['enum'])}."
        meanings.setdefault(schema["description"] + choices, []).append(name)
    if len(meanings) > 1:
        commonest = max(meanings, key=lambda text: len(meanings[text]))
        special = [f"For {', '.join(names)}: {text}" for text, names in meanings.items() if text != commonest]
        return merged | {"description": " ".join([commonest, *special])}
    return merged | {"description": schemas[0]["description"]}


TOOLS = (
    ViewTool("ax_report", "Reports on the tool calls of the user's coding agents.", ("report",)),
    ViewTool(
        "ax_calls", "Use it for the calls behind a report's row; give an action_id to ax_trace.", ("calls",)
    ),
    ViewTool("ax_trace", "Use it to see how a failure was fixed before.", ("trace",)),
    ViewTool("ax_recall", "Use it to find where something was discussed or done.", ("recall",)),
    ViewTool("ax_sessions", "The user's past sessions, in every coding agent.", ("sessions",), "list"),
    ViewTool(
        "ax_insights",
        "What keeps going wrong in the user's agent sessions. Start with `overview`.",
        ("insights", "project", "onboarding", "hooks", "cards", "doctor"),
        "overview",
    ),
    ViewTool(
        "ax_costs", "Tokens and their cost in USD at list prices.", ("costs", "usage", "pricing"), "summary"
    ),
    ViewTool(
        "ax_skills", "Which skills are used, how they fare, and their roles.", ("skills", "roles"), "weighted"
    ),
    ViewTool(
        "ax_proposals",
        "Fixes that ax proposes for recurring problems, whether they worked, retros, and what ax changed.",
        ("improve", "retro", "history"),
        "recommend",
    ),
)
