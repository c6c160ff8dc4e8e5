"""The `ax` script. Pool processes import this again, so it imports nothing at the top."""


def main() -> None:
    import gc
    import os
    import sys

    # Our packages have common names: a `models.py` on the user's PYTHONPATH must not win.
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

    # Imports and rows make many objects and few cycles; the default would search them all the time.
    gc.set_threshold(200_000)

    from ax_tui.cli.root import run

    status = run(sys.argv[1:])
    gc.freeze()  # or Python would search all objects once more on its way out
    sys.exit(status)
