"""The `cards` table of the config file. The index keeps a copy, so that the prompt hook need not read it."""

from typing import NamedTuple


class Config(NamedTuple):
    baseline_budget: int = 1200
    push_budget: int = 700
    pointer_lines: int = 0
    extra_acks: tuple[str, ...] = ()
    auto_confirm: bool = False
    embedding_model: str | None = None  # a Hugging Face name or a folder; with a url, the endpoint's model
    embedding_url: str | None = None  # an OpenAI-style base, without /embeddings
    embedding_key_env: str | None = None  # the variable that holds the endpoint's key
    min_cosine: float | None = None
    merge_cosine: float = 0.9

    @property
    def cosine_floor(self) -> float:
        """The local default suits all-MiniLM-L6-v2. An endpoint's model is unknown, so that one is strict."""
        usual = 0.6 if self.embedding_url else 0.45
        return usual if self.min_cosine is None else self.min_cosine

    @property
    def vector_model(self) -> str:
        """What a stored vector must have been made by."""
        return f"{self.embedding_model} {self.embedding_url or ''}".strip()
