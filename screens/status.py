"""The shared scope and the state of ingest, as the top line shows them."""

from textual.content import Content

from screens.host import Host
from widgets.bars import Setting, Tab, TopLine, progress_bar
from widgets.styled import BAD, GOOD, MUTED, WARNING, joined, plain

STATES = {
    "starting": ("○ starting", MUTED),
    "indexing": ("indexing", WARNING),
    "live": ("● live", GOOD),
    "polling": ("● polling", GOOD),
    "waiting": ("○ another ax is indexing", WARNING),
    "error": ("✗ ingest failed", BAD),
    "off": ("○ paused", MUTED),
}


def show_status(line: TopLine, host: Host, current: str) -> None:
    period, project, harness = host.choice
    line.show(
        [
            Tab(n, name, f"app.show_screen({name.lower()!r})", name.lower() == current)
            for n, name in host.tabs
        ],
        [
            Setting("all time" if period == "all" else period, "period", period != "all"),
            Setting(project or "all projects", "project", bool(project)),
            Setting(harness or "all harnesses", "harness", bool(harness)),
        ],
        joined([plain("demo", f"bold {WARNING}") if host.settings.demo else None, _state(host)]),
    )
    line.tooltip = plain(host.ingest.message) if host.ingest.message else None


def _state(host: Host) -> Content:
    state, _, done, total, _ = host.ingest
    label = plain(*STATES[state])
    if state == "indexing" and total:
        return joined([label, progress_bar(done, total), f"{min(done / total, 1):>4.0%}"], " ")
    return label
