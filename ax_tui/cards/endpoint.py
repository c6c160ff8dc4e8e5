"""Vectors from an OpenAI-style endpoint. What it is sent has no secrets in it."""

import json
import os
import urllib.request
from collections.abc import Sequence
from pathlib import Path

from ax_tui.cards.config import Config
from ingest.redact import outgoing


def vectors(config: Config, texts: Sequence[str]) -> list[list[float]]:
    home = Path(os.environ.get("AX_HOME") or Path.home())
    body = {"model": config.embedding_model, "input": outgoing([text or " " for text in texts], home)}
    url = f"{(config.embedding_url or '').rstrip('/')}/embeddings"
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    if name := config.embedding_key_env:
        if not (key := os.environ.get(name, "").strip()) or not key.isprintable():
            raise ValueError(f"{name} holds no key, and cards.embedding_key_env names it")
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    with urllib.request.urlopen(request, timeout=20) as response:
        rows = json.load(response)["data"]
    return [row["embedding"] for row in sorted(rows, key=lambda row: row.get("index", 0))]
