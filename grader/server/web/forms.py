"""The fields of a dashboard form, with errors that name the field."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from fastapi import Request

from grader.errors import UserError
from grader.marking.sheets import Row


@dataclass(frozen=True)
class Form:
    fields: dict[str, str]
    file_name: str = ""
    file: bytes = b""

    @classmethod
    async def read(cls, request: Request) -> Self:
        async with request.form(max_files=1) as form:
            fields = {name: value for name, value in form.items() if isinstance(value, str)}
            for value in form.values():
                if not isinstance(value, str):
                    return cls(fields, value.filename or "", await value.read())
        return cls(fields)

    def text(self, name: str) -> str:
        return self.fields.get(name, "").replace("\r\n", "\n").strip()

    def number(self, name: str, label: str, least: float = 0, most: float = 1e6) -> float | None:
        value = Row(label, [self.text(name)]).number(0)
        if value is not None and not least <= value <= most:
            raise UserError(f"{label}: give a number from {least:g} to {most:g}.")
        return value

    def count(self, name: str, label: str, least: int = 0) -> int | None:
        value = self.number(name, label, least, 10_000)
        if value is not None and not value.is_integer():
            raise UserError(f"{label}: give a whole number.")
        return None if value is None else int(value)

    def time_zone(self, name: str) -> str:
        known = {zone.lower(): zone for zone in available_timezones()}
        if zone := known.get(self.text(name).lower().replace(" ", "_")):
            return zone
        raise UserError(
            f"Time zone: '{self.text(name)}' is not a name such as Asia/Kolkata or UTC."
        )

    def time(self, name: str, label: str, zone: str) -> datetime | None:
        """The whole of the minute that is named is on time. Of an hour that repeats, the later."""
        if not self.text(name):
            return None
        try:
            time = datetime.strptime(self.text(name).replace(" ", "T"), "%Y-%m-%dT%H:%M")
        except ValueError:
            raise UserError(f"{label}: write it as 2031-03-04 17:00.") from None
        if not 2000 <= time.year < 2200:
            raise UserError(f"{label}: {time.year} is not a likely year.")
        time = time.replace(second=59, microsecond=999_000, tzinfo=ZoneInfo(zone))
        return max(time, time.replace(fold=1), key=datetime.timestamp)
