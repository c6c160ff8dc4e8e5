"""The tools for knowledge cards."""

from collections.abc import Callable
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.types import ToolAnnotations
from pydantic import Field

from ax_tui.cards import actions, gate, index, writing
from models.settings import Settings

Answer = Callable[[Callable[[], dict[str, Any]]], str]


def register(server: MCPServer[None], settings: Settings, answer: Answer) -> None:
    reads = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    adds = ToolAnnotations(destructive_hint=False, idempotent_hint=True, open_world_hint=False)

    @server.tool(annotations=reads, structured_output=False)
    def search_context(
        query: Annotated[str, Field(description="What you are about to do, or the error that you see.")],
        dir: Annotated[str, Field(description="The folder that you are working in.")] = ".",
    ) -> str:
        """Search the user's knowledge cards (rules, lessons, patterns). expand_card gives one in full."""

        def work() -> dict[str, Any]:
            with index.opened(settings) as db:
                hits, notes = actions.search(db, gate.searched(query), settings.path(dir))
            names = ("id", "short_id", "type", "title", "summary")
            rows = [{name: hit.card[name] for name in names} | {"score": round(hit.score, 4)} for hit in hits]
            return {"rows": rows, "omitted": 0, **({"notes": notes} if notes else {})}

        return answer(work)

    @server.tool(annotations=reads, structured_output=False)
    def expand_card(id: Annotated[str, Field(description="The card's id or short id.")]) -> str:
        """The whole text of one knowledge card, and the paths of its attachments."""
        return answer(lambda: actions.expand(settings, id))

    @server.tool(annotations=adds, structured_output=False)
    def save_lesson(
        title: Annotated[str, Field(description="One line, in the words that a later prompt would use.")],
        markdown: Annotated[str, Field(description="What was learned, and what to do next time.")],
        summary: Annotated[str, Field(description="A sentence or two. Default: the first line.")] = "",
        scope: Annotated[str, Field(description="global, lang:NAME or repo:NAME.")] = "global",
    ) -> str:
        """Save something learned as a knowledge card, which later sessions get when it is relevant."""
        return answer(lambda: writing.save_lesson(settings, title, markdown, summary, scope))
