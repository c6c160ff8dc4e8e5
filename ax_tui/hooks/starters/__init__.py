"""The guards that `ax hooks init` copies into the user's folder."""

from pathlib import Path

from ax_tui.history import changes, runs
from ax_tui.history.units import WholeFile
from models.settings import Settings


def init(settings: Settings, folder: Path) -> dict[Path, bool]:
    """Each guard's file, and whether it was written now. One that exists is left as it is."""
    written = {}
    with runs.record(settings, "hooks init", lazy=True) as run:
        for starter in sorted(Path(__file__).parent.glob("enforce_*.py")):
            path = folder / starter.name.replace("_", "-")
            written[path] = not path.exists() and not path.is_symlink()
            if written[path]:
                changes.apply(run, changes.plan(path, WholeFile(), starter.read_text(encoding="utf-8")))
        run.summary = f"Wrote the starter guards to {folder}"
    return written
