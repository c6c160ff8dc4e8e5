"""The `ax` script. Pool processes import this again, so it imports nothing at the top."""


def main() -> None:
    import os
    import sys

    # Our packages have common names: a `models.py` on the user's PYTHONPATH must not win.
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

    from ax_tui.cli.root import run

    sys.exit(run(sys.argv[1:]))
