"""Templates. Whatever they print is escaped, and plain data is redacted on its way in."""

from base64 import b64encode
from datetime import datetime
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ax_tui.share import wording
from ax_tui.share.document import milliseconds
from ingest.redact import outgoing
from models import clock, formats
from widgets.text import clean

TEMPLATES = Path(__file__).parent / "templates"


@cache
def _style() -> str:
    return (TEMPLATES / "style.css").read_text(encoding="utf-8")


def policy(*, served: bool) -> str:
    """The Content-Security-Policy: our one style sheet, and no script, font, frame or request."""
    digest = b64encode(sha256(_style().encode()).digest()).decode()
    forms = "'self'" if served else "'none'"
    nothing_else = f"default-src 'none'; base-uri 'none'; form-action {forms}"
    return f"{nothing_else}; style-src 'sha256-{digest}'; img-src data:"


def _printable(value: Any) -> Any:
    if value is None:
        return ""
    return clean(value) if type(value) is str else value


def _time(moment: datetime | None, form: str) -> str:
    return "" if (at := milliseconds(moment)) is None else clock.local(at).strftime(form)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["time"] = _time
    environment.globals |= {"style": Markup(_style()), "formats": formats, "wording": wording}
    return environment


def render(template: str, home: Path, links: Any, **context: Any) -> str:
    """`links` is None for a file. Objects in `context` are not looked into: build them from redacted data."""
    now = clock.local(clock.now())
    return (
        _environment()
        .get_template(template)
        .render(
            outgoing(context, home),
            links=links,
            policy=policy(served=links is not None),
            made=f"{now:%Y-%m-%d %H:%M}",
            zone=f"{now:%Z}",
        )
    )
