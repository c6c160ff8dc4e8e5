"""Rules a text out in one pass, before slower patterns look at it."""

from collections.abc import Callable
from functools import cache


@cache
def sieve(pattern: str) -> Callable[[str | bytes], bool]:
    """Says whether the pattern occurs. It is in Rust's syntax, and the text must hold no lone surrogate.

    `re` tries alternatives one by one at each letter. pydantic's engine seeks them all at once.
    """
    from pydantic_core import SchemaValidator, core_schema

    holding_it = core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")
    return SchemaValidator(holding_it).isinstance_python
