"""The state of the team store on this machine."""

from models import clock, formats
from models.team import TeamLink, waiting
from models.views.registry import Result, view


@view("history team status", "Whether history is shared with a team, where, and what has yet to be sent.")
def status() -> Result:
    link: TeamLink | None = TeamLink.get_or_none()
    extra = {
        "enabled": bool(link and link.enabled),
        "url": link and link.url,
        "waiting": waiting(link) if link and link.enabled else 0,
        "last_success_at": link and clock.iso(link.synced_at),
        "last_error_at": link and clock.iso(link.failed_at),
        "last_error": link and link.error,
        "failing": bool(link and link.enabled and link.failures),
    }
    if not link or not link.enabled:
        return Result(
            extra=extra, summary=["The team store is off. `ax history team enable URL` turns it on."]
        )
    lines = [
        f"Team store: {link.url}",
        f"Rows waiting: {extra['waiting']:,}",
        f"Last success: {formats.moment(link.synced_at) if link.synced_at else 'none yet'}",
    ]
    if link.failed_at:
        over = "" if link.failures else ", since resolved"
        lines.append(f"Last error: {formats.moment(link.failed_at)}{over}. {link.error}")
    return Result(extra=extra, summary=lines)
