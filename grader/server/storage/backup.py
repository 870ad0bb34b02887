"""A backup is a zip with a file of JSON lines for each table, so either database can restore it."""

import base64
import json
import os
import zipfile
import zlib
from itertools import islice
from pathlib import Path
from typing import Any

from alembic.migration import MigrationContext
from sqlalchemy import Connection, LargeBinary, MetaData, Table, func, inspect, select

from grader.errors import UserError
from grader.server.storage.database import Database, migrate

FORMAT = 1

_ABOUT = "foldlab-backup.json"
_ROWS_AT_ONCE = 50


def back_up(database: Database, path: Path) -> None:
    """Copy all tables as they are at one moment. The server may keep running."""
    if path.exists():
        raise UserError(f"{path} exists. Give a new name, so that no backup is replaced.")
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.touch(0o600)
        with database.engine.connect() as connection, partial.open("wb") as file:
            if not database.is_sqlite:
                connection.execution_options(isolation_level="REPEATABLE READ")
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
                _write(connection, archive)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def restore(database: Database, path: Path) -> None:
    """Into an empty database, and either whole or not at all."""
    with database.writing() as session:
        connection = session.connection()
        if inspect(connection).get_table_names():
            raise UserError(
                f"the database of {database.folder} is not empty. Restore to a new one."
            )
        try:
            with zipfile.ZipFile(path) as archive:
                _read(connection, archive)
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
            raise UserError(f"{path} is damaged, or is not a foldlab backup ({error})") from None
        migrate(connection)


def _write(connection: Connection, archive: zipfile.ZipFile) -> None:
    revision = MigrationContext.configure(connection).get_current_revision()
    archive.writestr(_ABOUT, json.dumps({"format": FORMAT, "revision": revision}))
    for table in _tables(connection):
        rows = connection.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE))
        with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as lines:
            for row in rows.mappings():
                text = json.dumps(dict(row), default=lambda blob: base64.b64encode(blob).decode())
                lines.write(f"{text}\n".encode())


def _read(connection: Connection, archive: zipfile.ZipFile) -> None:
    about = json.loads(archive.read(_ABOUT))
    if about["format"] != FORMAT:
        raise UserError("the backup is from a newer foldlab: update this one")
    migrate(connection, about["revision"])
    for table in _tables(connection):
        with archive.open(f"{table.name}.jsonl") as lines:
            while rows := [_row(table, line) for line in islice(lines, _ROWS_AT_ONCE)]:
                connection.execute(table.insert(), rows)
        if connection.dialect.name == "postgresql" and "id" in table.c:
            sequence = func.pg_get_serial_sequence(table.name, "id")
            connection.execute(select(func.setval(sequence, func.max(table.c.id))))


def _row(table: Table, line: bytes) -> dict[str, Any]:
    return {
        name: base64.b64decode(value) if isinstance(table.c[name].type, LargeBinary) else value
        for name, value in json.loads(line).items()
    }


def _tables(connection: Connection) -> list[Table]:
    """As they are in the database, which for an older backup is not as the models have them."""
    found = MetaData()
    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name != "alembic_version"]
