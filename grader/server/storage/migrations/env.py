"""Alembic runs this with the connection that `grader.server.storage.database.migrate` hands it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
