"""Forms that show what is stored. Saving one leaves alone what others have changed meanwhile."""

from collections.abc import Mapping
from datetime import datetime
from urllib.parse import parse_qsl
from zoneinfo import ZoneInfo

from grader.course.model import Rubric
from grader.errors import UserError
from grader.marking.sheets import number_text
from grader.server.storage.models import Extension, LabRules
from grader.server.web.forms import ExtensionForm, RulesForm

_TITLES = {
    name: field.title or name
    for name, field in (ExtensionForm.model_fields | RulesForm.model_fields).items()
}


def rules_fields(rules: LabRules) -> dict[str, str]:
    return {
        "due_at": _time_field(rules.due_at, rules),
        "closes_at": _time_field(rules.closes_at, rules),
        "time_zone": rules.time_zone,
        "late_percent": number_text(rules.late_percent),
        "max_attempts": str(rules.max_attempts or ""),
    }


def marking_fields(rules: LabRules) -> dict[str, str]:
    ticked = {"hides_names": rules.hides_names, "takes_requests": not rules.refuses_requests}
    return {name: "on" if is_on else "" for name, is_on in ticked.items()}


def extension_fields(extension: Extension | None, rules: LabRules) -> dict[str, str]:
    due_at, extra = (extension.due_at, extension.extra_attempts) if extension else (None, 0)
    return {"due_at": _time_field(due_at, rules), "extra_attempts": str(extra)}


def rubric_fields(rubric: Rubric) -> dict[str, str]:
    fields = {"start": "full" if rubric["from_full"] else "0"}
    for item in rubric["items"]:
        fields[f"points-{item['id']}"] = number_text(item["points"])
        fields[f"text-{item['id']}"] = item["text"].strip()
    return fields


def as_loaded(posted: Mapping[str, str]) -> dict[str, str]:
    """What a form held when its page was loaded, which it sends back in the field `shown`."""
    return dict(parse_qsl(posted.get("shown", ""), keep_blank_values=True))


def with_changes(
    stored: Mapping[str, str], posted: Mapping[str, str], titles: Mapping[str, str] = _TITLES
) -> dict[str, str]:
    """The filled-in fields to save: those that were edited as typed, and the rest as stored."""
    shown, fields = as_loaded(posted) or stored, dict(posted)
    for name, now in stored.items():
        typed, before = posted.get(name, ""), shown.get(name, "")
        if typed == before:
            fields[name] = now
        elif now not in (before, typed):
            before, now = (text or "none" for text in (before, now))
            raise UserError(
                f"While your page was open, someone changed '{titles.get(name, name)}' from "
                f"{before} to {now}. The audit trail says who. To change it, load the page again."
            )
    return {name: text for name, text in fields.items() if text}


def local_time(time: datetime | None, zone: str, layout: str = "%Y-%m-%d %H:%M %Z") -> str:
    return time.astimezone(ZoneInfo(zone)).strftime(layout) if time else ""


def _time_field(time: datetime | None, rules: LabRules) -> str:
    return local_time(time, rules.time_zone, "%Y-%m-%dT%H:%M")
