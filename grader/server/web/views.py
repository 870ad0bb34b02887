"""Render the dashboard's templates, which build on those of the reports."""

from datetime import datetime
from functools import cache
from urllib.parse import quote
from zoneinfo import ZoneInfo

import jinja2
from fastapi import Request, Response

from grader.files import ASSETS
from grader.marking.reports.pages import templates
from grader.server.web.staff_session import HOME


def lab_url(lab: str, *parts: object) -> str:
    return HOME + "/".join(quote(str(part), safe="") for part in ("labs", lab, *parts))


def page(request: Request, template: str, status: int = 200, **values: object) -> Response:
    service = request.app.state.service
    member = getattr(request.state, "member", None)
    values |= {"member": member, "course": service.labs.title, "trouble": service.queue.trouble}
    return html(_templates().get_template(f"dashboard/{template}").render(values), status)


def html(text: str, status: int = 200) -> Response:
    return Response(text.encode(errors="replace"), status, media_type="text/html")


def _local(time: datetime | None, zone: str, layout: str = "%Y-%m-%d %H:%M %Z") -> str:
    return time.astimezone(ZoneInfo(zone)).strftime(layout) if time else ""


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader([ASSETS / "reports", ASSETS])
    dashboard = templates().overlay(loader=loader, cache_size=100)
    dashboard.filters = {**dashboard.filters, "local": _local}
    dashboard.globals = {**dashboard.globals, "lab_url": lab_url, "home": HOME}
    return dashboard
