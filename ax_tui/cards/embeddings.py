"""Vectors for texts, from a local sentence model or an endpoint. Everything works without them."""

import math
import os
import sqlite3
import threading
import time
from array import array
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from ax_tui.cards import store
from ax_tui.cards.config import Config
from models import clock
from models.errors import AxError

if TYPE_CHECKING:
    from models.settings import Settings

LONGEST_QUERY = 1200
LONGEST_INPUT = 256  # tokens; sentence models are trained on no more
BATCH = 16
FAILURES, PAUSE = 3, 30 * clock.SECOND
MODEL_FILES = ("onnx/model.onnx", "tokenizer.json")

Vectors = list[list[float]]


class Unavailable(AxError):
    """There are no vectors to be had; the message says why."""


def embed(settings: "Settings", texts: Sequence[str]) -> Vectors:
    """A vector of length 1 for each text, so that `retrieval.cosine` compares two. Raises `Unavailable`."""
    from ax_tui.cards.index import read_config

    config = read_config(settings)
    return [
        v for start in range(0, len(texts), BATCH) for v in _vectors(config, texts[start : start + BATCH])
    ]


def query_vector(
    db: sqlite3.Connection, config: Config, query: str, deadline: float | None = None
) -> list[float] | None:
    """None when embeddings are off, failing or paused. The pause is on disk: each hook is a new process."""
    failures, paused_until = store.state(db, "embedding failures") or (0, 0)
    if not config.embedding_model or clock.now() < paused_until:
        return None
    try:
        (vector,) = _vectors(config, [query[:LONGEST_QUERY]], deadline)
    except Unavailable:
        pause = clock.now() + PAUSE if failures + 1 >= FAILURES else 0
        store.set_state(db, "embedding failures", (failures + 1, pause))
        return None
    store.set_state(db, "embedding failures", None)
    return vector


def fill(db: sqlite3.Connection, deadline: float | None = None) -> int:
    """Embed the cards that lack a vector. What is done by the deadline is kept."""
    from ax_tui.cards.index import gist

    config = store.config(db)
    sql = """SELECT gist_hash, title, summary FROM card WHERE status != 'retired'
        AND gist_hash NOT IN (SELECT gist_hash FROM vector WHERE model = ?) ORDER BY length(summary)"""
    cards = db.execute(sql, [config.vector_model]).fetchall() if config.embedding_model else []
    for start in range(0, len(cards), BATCH):
        batch = cards[start : start + BATCH]
        vectors = _vectors(config, [gist(title, summary) for _, title, summary in batch], deadline)
        with store.writing(db):
            for card, vector in zip(batch, vectors, strict=True):
                row = [card["gist_hash"], config.vector_model, array("f", vector).tobytes()]
                db.execute("REPLACE INTO vector VALUES (?, ?, ?)", row)
    return len(cards)


def download(config: Config) -> None:
    """Fetch a local model that is not here yet. Nothing else in ax reaches the model hub."""
    if config.embedding_model and not config.embedding_url:
        try:
            _within(None, lambda: _model_files(str(config.embedding_model)))
        except Unavailable:
            _within(None, lambda: _model_files(str(config.embedding_model), fetch=True))


def _vectors(config: Config, texts: Sequence[str], deadline: float | None = None) -> Vectors:
    if not (model := config.embedding_model):
        raise Unavailable("No embedding model is configured. Set cards.embedding_model.")

    def work() -> Vectors:
        from ax_tui.cards import endpoint

        raw = endpoint.vectors(config, texts) if config.embedding_url else _local(model)(texts)
        lengths = [math.hypot(*vector) for vector in raw]
        if len(raw) != len(texts) or not all(0 < length < math.inf for length in lengths):
            raise ValueError("it did not give a vector for each text")
        return [[part / length for part in vector] for vector, length in zip(raw, lengths, strict=True)]

    vectors: Vectors = _within(deadline, work)
    return vectors


def _within(deadline: float | None, work: Callable[[], Any]) -> Any:
    """In a thread, since no timeout covers a name lookup or the loading of a model."""
    outcome: list[Any] = []

    def attempt() -> None:
        try:
            outcome.append(work())
        except ImportError:
            outcome.append(Unavailable("A local model needs ax's `embeddings` extra: ax-tui[embeddings]."))
        except Exception as error:  # the runtime, the tokenizer and the hub each have their own
            outcome.append(Unavailable(f"The embedding model failed: {str(error).partition(chr(10))[0]}"))

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(None if deadline is None else max(0, deadline - time.monotonic()))
    if not outcome:
        raise Unavailable("The embedding model gave no answer in time.")
    if isinstance(outcome[0], Unavailable):
        raise outcome[0]
    return outcome[0]


def _model_files(model: str, *, fetch: bool = False) -> list[str]:
    if os.path.isabs(model):
        return [os.path.join(model, name) for name in MODEL_FILES]
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    paths = [(hf_hub_download if fetch else try_to_load_from_cache)(model, name) for name in MODEL_FILES]
    if not all(isinstance(path, str) for path in paths):
        raise LookupError(f"{model} is not on this machine yet. `ax cards index` downloads it.")
    return list(map(str, paths))


@cache
def _local(model: str) -> Callable[[Sequence[str]], Vectors]:
    import numpy
    import onnxruntime
    from tokenizers import Tokenizer

    onnxruntime.disable_telemetry_events()
    weights, vocabulary = _model_files(model)
    session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.enable_truncation(LONGEST_INPUT)
    tokenizer.enable_padding()
    fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}

    def encode(texts: Sequence[str]) -> Vectors:
        encoded = tokenizer.encode_batch(list(texts))
        given = {
            wanted.name: numpy.array(
                [getattr(one, fields[wanted.name]) for one in encoded], dtype=numpy.int64
            )
            for wanted in session.get_inputs()
        }
        # The sum over the real tokens points where their mean does.
        pooled: Vectors = (session.run(None, given)[0] * given["attention_mask"][:, :, None]).sum(1).tolist()
        return pooled

    return encode
