"""The database: its tables, migrations and backups."""
