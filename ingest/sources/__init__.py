"""One reader per harness. Each module offers `reader`, a `base.Reader`."""

from importlib import import_module

from ingest.sources.base import Reader


def reader_for(harness: str) -> Reader:
    reader: Reader = import_module(f"{__name__}.{harness}").reader
    return reader
