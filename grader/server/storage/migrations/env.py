"""Alembic runs this with the connection that `grader.server.storage.database.migrate` hands it."""

from alembic import context

from grader.server.storage.models import Base

context.configure(connection=context.config.attributes["connection"], target_metadata=Base.metadata)
context.run_migrations()
