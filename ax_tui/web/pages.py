"""Each page as HTML. With `links` it is served; without, it is a file that stands alone."""

from collections.abc import Mapping
from typing import Any

from ax_tui.catalog import all_views
from ax_tui.cli.summaries import COMMANDS
from ax_tui.share.document import Call, Document, Turn
from ax_tui.share.export import export, redactions_in_words
from ax_tui.views.improve import seen
from ax_tui.web import charts
from ax_tui.web.forms import form
from ax_tui.web.links import Links, named, path_of
from ax_tui.web.render import render
from ax_tui.web.tables import table
from models.errors import AxError
from models.lookup import find_session
from models.settings import Settings
from models.views.costs.overview import overview
from models.views.registry import SCOPE_PARAMS, Result, View
from models.views.scope import Scope

MAIN_VIEWS = {
    "improve verdict": "Experiments",
    "sessions list": "Sessions",
    "report failures": "Failures",
    "report tools": "Tools",
    "insights verification-gaps": "Unchecked edits",
    "insights feedback-language": "Feedback",
    "insights hooks": "Hooks",
    "insights cache-health": "Cache",
    "skills weighted": "Skills",
    "insights checkouts": "Checkouts",
}
BREAKDOWNS = ("model", "project", "harness")
MOST_STEPS = 120
MOST_BARS = 8
DEFAULT_LIMIT = 100  # for a view whose command has none


def dashboard_file(settings: Settings, asked: Mapping[str, str], limit: int) -> str:
    return dashboard(settings, asked, limit, None)


def dashboard(settings: Settings, asked: Mapping[str, str], limit: int, links: Links | None) -> str:
    """`asked` is the scope as it was typed."""
    scope = Scope.parse(settings, asked.get("since"), asked.get("project"), asked.get("source"))

    def section(name: str, title: str) -> tuple[dict[str, Any], Result]:
        view = named(name)
        result = view.run(settings, {p.name: limit for p in view.params if p.name == "limit"}, scope)
        unread = [part for part in asked if part not in view.scope_params and asked[part] != "all"]
        result.notes += [f"--{part} does not narrow this table." for part in unread if result.rows]
        about = {"title": title, "href": links and links.view(name, _whole_period(view, asked))}
        return _shown(view, result, settings, links) | about, result

    findings, found = section("insights overview", "Findings")
    findings["entries"] = [
        {"text": row["finding"], "command": row["evidence"], "href": href}
        for row, (_, href) in zip(found.rows, findings["table"].rows, strict=True)
    ]
    proposals, proposed = section("improve recommend", "Proposals")
    proposals["entries"] = [
        {**{key: row[key] for key in ("title", "project", "form", "accept")}, "seen": seen(row), "href": href}
        for row, (_, href) in zip(proposed.rows, proposals["table"].rows, strict=True)
    ]
    costs = overview(scope, BREAKDOWNS, MOST_STEPS)
    scope_params = {param.name: param for param in SCOPE_PARAMS}
    return render(
        "dashboard.html",
        settings.home,
        links,
        title="Dashboard",
        scope=_in_words(asked),
        form=links and form("/", SCOPE_PARAMS, scope_params, asked, links),
        figures=[{key: row[key] for key in ("name", "value", "gap")} for row in costs.figures],
        spend=charts.columns(costs.trend, links),
        cost_notes=costs.breakdowns[BREAKDOWNS[0]].notes,
        breakdowns=[charts.shares(by, costs.breakdowns[by], MOST_BARS, links) for by in BREAKDOWNS],
        findings=findings,
        proposals=proposals,
        sections=[section(name, title)[0] for name, title in MAIN_VIEWS.items()],
    )


def _whole_period(view: View, asked: Mapping[str, str]) -> dict[str, str]:
    """A view with a default period of its own must be told that the dashboard's is all time."""
    return {"since": "all"} if view.since and "since" not in asked else {}


def _in_words(asked: Mapping[str, str]) -> str:
    since = asked.get("since", "all")
    parts = ["All time" if since == "all" else f"Since {since}", asked.get("project"), asked.get("source")]
    return " · ".join(filter(None, parts))


def _shown(view: View, result: Result, settings: Settings, links: Links | None) -> dict[str, Any]:
    return {
        "name": view.name,
        "meaning": view.meaning,
        "summary": "\n".join(result.summary).strip(),
        "table": table(view, result, settings.home, links),
        "empty": "" if result.rows or result.summary else view.empty,
        "omitted": result.omitted,
        "notes": result.notes,
    }


def index(settings: Settings, links: Links) -> str:
    groups: dict[str, list[dict[str, Any]]] = {word: [] for word in COMMANDS}
    for name, view in sorted(all_views().items()):
        entry = {"name": name, "meaning": view.meaning, "href": links.view(name)}
        groups[name.partition(" ")[0]].append(entry)
    listed = [{"word": word, "views": views} for word, views in groups.items() if views]
    return render("index.html", settings.home, links, title="All views", groups=listed)


def view_page(
    settings: Settings, view: View, given: Mapping[str, Any], links: Links
) -> tuple[str, AxError | None]:
    """The page, and what was wrong with the arguments. The form stays, so that they can be put right."""
    shown, problem, more = None, None, None
    if all(param.name in given for param in view.params if param.default is ...):
        try:
            args = view.parse(given)
            if args.get("limit", 0) is None:
                args["limit"] = DEFAULT_LIMIT
            result = view.run(settings, args)
            shown = _shown(view, result, settings, links)
            most = next((param.help.most or 1_000_000 for param in view.params if param.name == "limit"), 0)
            if result.omitted and args.get("limit", 0) < most:
                more = links.view(view.name, {**given, "limit": min(args["limit"] * 5, most)})
        except AxError as error:
            problem = error
    page = render(
        "view.html",
        settings.home,
        links,
        title=f"ax {view.name}",
        meaning=view.meaning,
        form=view.params and form(path_of(view), view.params, view.scope_params, given, links),
        shown=shown and shown | {"href": more},
        problem=problem and str(problem),
    )
    return page, problem


def session_page(settings: Settings, id: str, seq: int | None, links: Links) -> str:
    return _session(export(find_session(id), settings.home, subagent_turns=False), settings, seq, links)


def session_file(document: Document, settings: Settings) -> str:
    return _session(document, settings, None, None)


def _session(document: Document, settings: Settings, seq: int | None, links: Links | None) -> str:
    steps: list[Turn | Call] = []
    for turn in document.turns:
        steps += [turn, *turn.calls]
    # A link may name a record that has no entry of its own, such as a skill's use.
    before = [step for step in steps if seq and step.seq <= seq]
    return render(
        "session.html",
        settings.home,
        links,
        title=document.session.title or f"Session {document.session.id}",
        document=document,
        here=max(before, key=lambda step: step.seq, default=None),
        redactions=redactions_in_words(document.redactions),
    )


def problem_page(settings: Settings, message: str, links: Links) -> str:
    return render("problem.html", settings.home, links, title="That did not work", problem=message)
