import http.client
import threading
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest

from tests.ax_tui.planted import plant


@pytest.fixture
def planted(settings, refresh, monkeypatch):
    """Secrets and the home folder in every field, ingested. `planted.leaks(text)` should be empty."""
    monkeypatch.setenv("AX_NOW", "2026-03-10T12:00:00Z")
    history = plant(settings)
    monkeypatch.chdir(history.repository.path)
    refresh()
    return history


class Page(NamedTuple):
    status: int
    text: str
    headers: dict

    def tags(self, name):
        """The attributes of each such element."""
        found, parser = [], HTMLParser()
        parser.handle_starttag = lambda tag, attributes: tag == name and found.append(dict(attributes))
        parser.feed(self.text)
        return found

    @property
    def links(self):
        return [tag["href"] for tag in self.tags("a")]


class Client:
    def __init__(self, address):
        self.address, parts = address, urlsplit(address)
        self.port, self.token = parts.port, parse_qs(parts.query)["token"][0]

    def request(self, target, method="GET", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, target.partition("#")[0], headers=headers)
        response = connection.getresponse()
        page = Page(response.status, response.read().decode(), dict(response.getheaders()))
        connection.close()
        return page

    def get(self, path, /, **args):
        return self.request(f"{path}?{urlencode(args | {'token': self.token}, doseq=True)}")


@pytest.fixture
def serve(settings):
    """Starts `ax serve`'s server on a free loopback port, and gives a client that has its token."""
    from ax_tui.settings import load_settings
    from ax_tui.web.server import Site, http_server, listen

    running = []

    def start(*, live=True):
        listener = listen(0)
        site = Site(load_settings(), listener.getsockname()[1], live=live)
        server = http_server(site)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        running.append((server, thread))
        return Client(site.address)

    yield start
    for server, thread in running:
        server.should_exit = True
        thread.join()
