"""The stage `git`. When neither a session nor a checkout has moved, it stops after looking."""

import shutil

from ingest.context import Context, revision
from ingest.git import layout
from ingest.git.survey import look
from models.evidence import Mark

DISK = "git disk"  # the mark whose version is a fingerprint of what was last seen


def run(context: Context) -> int:
    options = context.options
    survey = look(context.settings, options.here)
    seen = layout.fingerprint((survey, options.since, options.here, shutil.which("git")))
    disk_moved = options.reset or seen != Mark.select(Mark.version).where(Mark.name == DISK).scalar()
    if not disk_moved and context.seen == revision():
        return 0
    from ingest.git.update import update

    if disk_moved:
        for problem in survey.problems:
            context.warn(problem)
    written = update(context, survey)
    Mark.replace(name=DISK, version=seen, revision=0).execute()
    return written
