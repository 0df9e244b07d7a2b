"""The search back end on OpenSearch. It needs no plug-in."""

from indexer.search.opensearch.index import OpenSearchIndex

__all__ = ["OpenSearchIndex"]
