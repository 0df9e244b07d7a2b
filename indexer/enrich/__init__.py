"""Tagging the documents of an OpenSearch index that belongs to somebody else."""
