"""`ax serve`: the pages over HTTP, for this machine's user alone."""

import errno
import os
import secrets
import socket
import threading
from contextlib import suppress
from typing import Any

import uvicorn
from anyio import to_thread
from peewee import DatabaseError
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from ax_tui.catalog import all_views
from ax_tui.refresh import refresh
from ax_tui.web import pages
from ax_tui.web.links import REF, Links, path_of
from ax_tui.web.render import policy
from ingest.context import Options
from models.errors import AxError, NotFound, UsageError
from models.settings import Settings
from models.store import close_stores
from models.views.registry import SCOPE_PARAMS

HOST = "127.0.0.1"
DASHBOARD_ROWS = 10


class Site:
    """The ASGI application. A `live` one reads new transcripts before each page."""

    def __init__(self, settings: Settings, port: int, *, live: bool = True) -> None:
        self._settings, self._live = settings, live
        self._links = Links(secrets.token_urlsafe(24), settings.home)
        self._views = {path_of(view): view for view in all_views().values()}
        self._catching_up = threading.Lock()
        # Any other name could be a web page's own, pointed at this machine.
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}
        self.address = f"http://{HOST}:{port}{self._links.page('/')}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        response = self._refusal(request) or await to_thread.run_sync(self._answer, request)
        response.headers.update(
            {
                "Content-Security-Policy": f"{policy(served=True)}; frame-ancestors 'none'",
                "Referrer-Policy": "no-referrer",
                "Cache-Control": "no-store",
                "X-Content-Type-Options": "nosniff",
            }
        )
        await response(scope, receive, send)

    def _refusal(self, request: Request) -> Response | None:
        if request.headers.get("host", "").lower() not in self._hosts:
            return PlainTextResponse(f"ax answers only as {HOST} or localhost.\n", 403)
        token = request.query_params.get("token", "")
        if not secrets.compare_digest(token.encode(), self._links.token.encode()):
            return PlainTextResponse("Open the whole address that `ax serve` printed, with its token.\n", 403)
        if request.method != "GET":
            return PlainTextResponse("These pages are read-only.\n", 405, {"Allow": "GET"})
        return None

    def _answer(self, request: Request) -> Response:
        try:
            if self._live:
                with self._catching_up:
                    refresh(self._settings, Options(retry=False))
            return self._page(request.scope["path"], self._arguments(request))
        except (AxError, OSError, DatabaseError) as error:
            return HTMLResponse(pages.problem_page(self._settings, str(error), self._links), _status(error))
        finally:
            close_stores()

    def _arguments(self, request: Request) -> dict[str, Any]:
        """A form sends its empty fields too; they count as not given."""
        query, given = request.query_params, {}
        refs = query.getlist(REF)
        for name in query.keys() - {"token", REF}:
            values = [self._links.originals.restore(value, refs) for value in query.getlist(name) if value]
            if values:
                given[name.replace("-", "_")] = values if values[1:] else values[0]
        return given

    def _page(self, path: str, given: dict[str, Any]) -> Response:
        settings, view = self._settings, self._views.get(path)
        params = view.scope_params if view else {param.name: param for param in SCOPE_PARAMS}
        asked = {part: given[p.name] for part, p in params.items() if isinstance(given.get(p.name), str)}
        links = self._links.within(asked)
        if view:
            page, problem = pages.view_page(settings, view, given, links)
            return HTMLResponse(page, _status(problem) if problem else 200)
        if path == "/":
            if given.keys() - asked.keys():
                raise UsageError("The dashboard takes since, project and source, each at most once.")
            return HTMLResponse(pages.dashboard(settings, asked, DASHBOARD_ROWS, links))
        if path == "/views":
            return HTMLResponse(pages.index(settings, links))
        if path.startswith("/sessions/"):
            seq = None
            with suppress(ValueError, TypeError):  # the page is still right, from its top
                seq = int(given.get("seq", ""))
            return HTMLResponse(pages.session_page(settings, path.removeprefix("/sessions/"), seq, links))
        raise NotFound("There is no such page.")


def _status(error: Exception) -> int:
    if isinstance(error, NotFound):
        return 404
    return 400 if isinstance(error, AxError) else 500


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        why = (
            "is in use"
            if error.errno == errno.EADDRINUSE
            else f"is closed to ax ({os.strerror(error.errno or 0)})"
        )
        raise AxError(f"Port {port} {why}. Give another with --port, or --port 0 for any free one.") from None


def http_server(site: Site) -> uvicorn.Server:
    # No access log: it would hold the token.
    config = uvicorn.Config(
        site,
        lifespan="off",
        ws="none",
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
    )
    return uvicorn.Server(config)


def serve(site: Site, listener: socket.socket) -> None:
    with suppress(KeyboardInterrupt):
        http_server(site).run([listener])
