"""`python -m tests.screens.screenshot` draws docs/demo.svg again."""

import asyncio
import os
import re
from pathlib import Path

from ax_tui.app import AxApp
from ax_tui.demo.history import demo_settings
from models.store import close_stores, open_stores
from tests.screens.conftest import NOW, User


async def proposals_screen(settings):
    app = AxApp(settings)
    try:
        async with app.run_test(size=(120, 36)) as pilot:
            user = User(pilot, None)
            await user.until(lambda: app.ingest.state == "live")
            await user.press("4")
            return app.export_screenshot(title="ax --demo", simplify=True)
    finally:
        app.stop_ingest()


def self_contained(svg):
    """Without the web fonts, and without ligatures that would bend `<!--`."""
    svg = re.sub(r"\s*(@font-face \{.*?\}|<!--.*?-->)", "", svg, flags=re.DOTALL)
    fonts = "Fira Code, Menlo, Consolas, DejaVu Sans Mono, monospace; font-variant-ligatures: none"
    return svg.replace("Fira Code, monospace", fonts)


if __name__ == "__main__":
    os.environ["AX_NOW"] = NOW
    with demo_settings() as settings:
        open_stores(settings.data_dir)
        picture = asyncio.run(proposals_screen(settings))
        close_stores()
    (Path(__file__).parents[2] / "docs/demo.svg").write_text(self_contained(picture), encoding="utf-8")
