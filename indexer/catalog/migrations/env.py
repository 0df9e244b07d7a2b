"""Run by Alembic, on the connection that `indexer.catalog.upgrade` has locked."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
