"""Staff's sign-in.

The dashboard shares an origin with pages that run learners' code, so the cookie is not enough.
A request must also be one that the browser marks as loading a whole tab, which no worker, script or
frame can make, and a change must carry a token that is only in the dashboard's own pages.
"""

import hmac
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.datastructures import UploadFile

from grader.marking.sheets import MAX_SHEET_BYTES
from grader.server import accounts, limits
from grader.server.limits import Refusal
from grader.server.storage.models import STAFF
from grader.server.web.context import TheService, bounded

COOKIE = "foldlab_staff"
HOME = "/staff/"

router = APIRouter()


@dataclass(frozen=True)
class StaffMember:
    login: str
    csrf: str


async def only_navigation(request: Request) -> None:
    mode, target, site = (request.headers.get(f"sec-fetch-{x}") for x in ("mode", "dest", "site"))
    if mode is None:
        text = "Open the dashboard in a current browser, over HTTPS or at 127.0.0.1."
        raise Refusal(403, "not_a_browser", text)
    if (mode, target) != ("navigate", "document"):
        raise Refusal(403, "not_a_page", "The dashboard opens only as a page of its own.")
    if request.method != "GET" and site != "same-origin":
        raise Refusal(403, "cross_site", "That form did not come from the dashboard.")


def signed_in(request: Request, service: TheService) -> StaffMember:
    cookie = request.cookies.get(COOKIE, "")
    with service.database.reading() as session:
        account = accounts.session_holder(session, cookie)
    if account is None:
        raise Refusal(401, "signed_out", "")
    member = StaffMember(account.login, hmac.new(cookie.encode(), b"csrf", "sha256").hexdigest())
    request.state.account, request.state.member = account.login, member
    return member


Staff = Annotated[StaffMember, Depends(signed_in)]


@dataclass(frozen=True)
class Form:
    fields: dict[str, str]  # those that are filled in
    file_name: str
    file: bytes


async def _read_form(request: Request, limit: int) -> Form:
    async with bounded(request, limit).form(max_files=1) as form:
        texts = {name: value.strip() for name, value in form.items() if isinstance(value, str)}
        fields = {name: text.replace("\r\n", "\n") for name, text in texts.items() if text}
        if isinstance(file := form.get("file"), UploadFile):
            return Form(fields, file.filename or "", await file.read())
    return Form(fields, "", b"")


async def _posted(staff: Staff, request: Request) -> Form:
    is_upload = request.headers.get("content-type", "").startswith("multipart/")
    limit = MAX_SHEET_BYTES if is_upload else limits.MAX_FORM_BYTES
    form = await _read_form(request, limit)
    if not hmac.compare_digest(form.fields.get("csrf", "").encode(), staff.csrf.encode()):
        raise Refusal(403, "csrf", "That form is out of date. Load its page again.")
    return form


Posted = Annotated[Form, Depends(_posted)]


def redirect(path: str) -> Response:
    return RedirectResponse(path, 303)


@router.post("/sign-in")
async def sign_in(request: Request, service: TheService) -> Response:
    token = (await _read_form(request, limits.MAX_FORM_BYTES)).fields.get("token", "")

    def start() -> str:
        with service.database.writing() as session:
            if account := accounts.token_holder(session, STAFF, token):
                return accounts.start_session(session, account)
        raise service.wrong_token(request)

    response, is_secure = redirect(HOME), request.url.scheme == "https"
    cookie = await run_in_threadpool(start)
    response.set_cookie(
        COOKIE, cookie, path=HOME, secure=is_secure, httponly=True, samesite="strict"
    )
    return response


@router.post("/sign-out")
def sign_out(_: Posted, request: Request, service: TheService) -> Response:
    with service.database.writing() as session:
        accounts.end_session(session, request.cookies[COOKIE])
    response = redirect(HOME)
    response.delete_cookie(COOKIE, HOME)
    return response
