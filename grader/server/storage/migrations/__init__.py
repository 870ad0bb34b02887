"""Alembic migrations, which `Database.open` applies."""
