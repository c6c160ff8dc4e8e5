"""`ax insights`: a group of views with a default."""

from ax_tui.cli.from_views import Group
from ax_tui.cli.summaries import COMMANDS

command = Group(
    "insights",
    default="repositories",
    help=f"{COMMANDS['insights']} Start with `overview`; with no view, it lists the repositories.",
)
