"""Render the dashboard's templates, which build on those of the reports."""

import hashlib
import inspect
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

import jinja2
from fastapi import Depends, Query, Request, Response
from markupsafe import Markup
from sqlalchemy import Select

from grader.files import ASSETS
from grader.marking.policy import items
from grader.marking.policy.concerns import HOLDING
from grader.marking.policy.rubrics import rubric_for
from grader.marking.reports.pages import templates
from grader.server.staff.decisions import form_fields, stamp, ticked_ids
from grader.server.web.staff_session import HOME
from grader.server.web.stored_forms import (
    extension_fields,
    local_time,
    marking_fields,
    rules_fields,
)

Rows = TypeVar("Rows", bound=Select[*tuple[Any, ...]])


def _inline_script(name: str) -> tuple[Markup, str]:
    """Its text, and the hash by which a page's policy allows it."""
    text = (ASSETS / "dashboard" / name).read_text(encoding="utf-8")
    return Markup(text), f"sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}"


_LEAVE_GUARD, LEAVE_GUARD_HASH = _inline_script("leave-guard.js")
_MARKING_SCRIPT, MARKING_SCRIPT_HASH = _inline_script("marking/marking.js")
_LTI_SCRIPT, LTI_SCRIPT_HASH = _inline_script("lti/go-on.js")


class Pager:
    """The page of a list that the address asks for, and what it searches for."""

    size = 50

    def __init__(self, page: Annotated[int, Query(ge=1, le=10**6)] = 1, find: str = "") -> None:
        self.number, self.find = page, find.strip()

    def cut(self, query: Rows) -> Rows:
        """With one row more, which shows that there is a next page."""
        return query.offset((self.number - 1) * self.size).limit(self.size + 1)

    def shown(self, rows: Sequence[object]) -> dict[str, Any]:
        return {"rows": rows[: self.size], "has_more": len(rows) > self.size, **vars(self)}


Paged = Annotated[Pager, Depends()]


def lab_url(lab: str, *parts: object) -> str:
    return HOME + "/".join(quote(str(part), safe="") for part in ("labs", lab, *parts))


def page(request: Request, template: str, status: int = 200, **values: object) -> Response:
    labs = (service := request.app.state.service).labs
    values |= {name: getattr(request.state, name, None) for name in ("member", "csrf")}
    values |= {"course": labs.title, "served": labs.edition, "trouble": service.queue.trouble}
    return html(_templates().get_template(f"dashboard/{template}").render(values), status)


def html(text: str, status: int = 200) -> Response:
    return Response(text.encode(errors="replace"), status, media_type="text/html")


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader([ASSETS / "reports", ASSETS])
    dashboard = templates().overlay(loader=loader, cache_size=100)
    dashboard.filters = {**dashboard.filters, "local": local_time}
    dashboard.tests = {**dashboard.tests, "override": items.is_override}
    dashboard.globals = {**dashboard.globals, "lab_url": lab_url, "home": HOME}
    settings = extension_fields, marking_fields, rules_fields
    helpers = form_fields, rubric_for, stamp, ticked_ids, *settings
    dashboard.globals |= {helper.__name__: helper for helper in helpers}
    dashboard.globals |= dict(inspect.getmembers(items, inspect.isfunction), holding=HOLDING)
    dashboard.globals |= {"leave_guard": _LEAVE_GUARD, "lti_script": _LTI_SCRIPT}
    dashboard.globals["marking_script"] = _MARKING_SCRIPT
    return dashboard
