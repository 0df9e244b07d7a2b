"""Celery workers. The modules of this package need the `servers` extra."""
