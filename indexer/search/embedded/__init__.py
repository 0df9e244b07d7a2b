"""The search index that lives in the library's folder: immutable segments, listed in a SQLite ledger."""

from indexer.search.embedded.index import EmbeddedIndex

__all__ = ["EmbeddedIndex"]
