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
    min_cosine: float = 0.6
    merge_cosine: float = 0.9

    @property
    def vector_model(self) -> str:
        """What a stored vector must have been made by."""
        return f"{self.embedding_model} {self.embedding_url or ''}".strip()
