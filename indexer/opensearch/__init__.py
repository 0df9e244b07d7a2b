"""Talking to OpenSearch. Its modules need the `servers` extra."""
