"""Alembic migrations. `grader.server.database` applies them whenever it opens a database."""
