"""Recognises the calls that leave the machine."""

import re
from typing import NamedTuple

from ingest.shell import Segment

_CHANNELS = {
    name.strip(): channel
    for channel, names in {
        "http": "curl, wget, http, https, xh, invoke-webrequest, invoke-restmethod, gh, glab",
        "ssh": "ssh, scp, sftp",
        "git": "git push, git pull, git fetch, git clone, git ls-remote",
        "db": "psql, mysql, mongosh, redis-cli, pg_dump, mysqldump, clickhouse-client",
        "package": "npm install, npm i, npm ci, npm publish, npm view, pnpm install, pnpm i, pnpm add, "
        "yarn add, yarn install, bun install, bun add, pip install, uv add, uv sync, uv lock, poetry add, "
        "poetry install, cargo add, cargo install, cargo publish, go get, go install, brew install, "
        "apt install, apt-get install, bundle install, docker pull, docker push",
        "cloud": "aws, gcloud, gsutil, az, kubectl, helm, terraform, wrangler, vercel, flyctl, heroku",
        "raw": "nc, ncat, telnet, ping, dig, nslookup",
    }.items()
    for name in names.split(",")
}
_URL_HOST = re.compile(r"[a-z][a-z0-9+]{1,12}://(?:[^/@\s]*@)?(\[[0-9a-f:]+\]|[\w.-]+)")
_BARE_HOST = re.compile(r"(?:[\w.-]+@)?([\w.-]+)")
_ENVIRONMENTS = {
    "staging": {"staging", "stage", "stg", "uat", "preprod", "qa"},
    "production": {"production", "prod", "prd"},
    "dev": {"development", "dev", "test", "sandbox"},
}
_SENDS = ("-d", "-F", "--json", "--form", "--data", "--post-data")


class Remote(NamedTuple):
    channel: str
    host: str | None
    method: str
    program: str = ""
    via: str = "direct"

    @property
    def signature(self) -> str:
        # Without a host, `git push` and `git push -u origin topic` are still the same work.
        place = self.host or ("origin" if self.channel == "git" else self.program)
        return f"remote:{self.channel}:{place}:{self.method}"


def remote_of(segment: Segment, name: str) -> Remote | None:
    program = segment.program
    channel = _CHANNELS.get(name) or _CHANNELS.get(program)
    if channel is None:
        return None
    operands = segment.operands
    host = next(filter(None, map(url_host, operands)), None)
    method = name.partition(" ")[2] or program
    if program in ("gh", "glab"):
        host = "github.com" if program == "gh" else None
        method = " ".join([method, *(word for word in operands[1:2] if word.isalpha())])
    elif channel == "db":
        host = host or _value(segment, "-h", "--host")
    elif channel in ("http", "ssh", "raw"):
        named = (word for word in operands if program != "scp" or ":" in word)
        bare = _BARE_HOST.match(next(named, "").lower())
        host = host or (bare[1] if bare else None)
        if channel == "http":
            sends = any(flag.startswith(_SENDS) for flag in segment.flags)
            method = _value(segment, "-X", "--request") or ("post" if sends else "get")
    return Remote(channel, host, method, program)


def url_host(text: str) -> str | None:
    found = _URL_HOST.match(text.lower())
    return found[1] if found else None


def environment_of(host: str | None) -> str | None:
    if not host:
        return None
    if (
        host in ("localhost", "0.0.0.0", "[::1]")
        or host.startswith("127.")
        or host.endswith((".local", ".localhost"))
    ):
        return "local"
    labels = host.split(".")
    # The registered name says nothing of the kind: dev.to and go.dev are not for development.
    words = re.split(
        r"[^a-z]+", ".".join(labels[:-2] if len(labels) > 1 and labels[-1] != "internal" else labels)
    )
    return next((name for name, marks in _ENVIRONMENTS.items() if not marks.isdisjoint(words)), None)


def _value(segment: Segment, short: str, long: str) -> str | None:
    for word, following in zip(segment.words, [*segment.words[1:], ""], strict=True):
        if word in (short, long):
            return following.lower()
        if word.startswith((short, long + "=")):
            return word.removeprefix(long + "=").removeprefix(short).lower()
    return None
