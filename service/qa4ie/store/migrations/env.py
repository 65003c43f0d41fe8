"""Runs inside the transaction of `Database`, which holds the write lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
