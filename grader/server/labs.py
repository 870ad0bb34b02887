"""The course as the server has it: the built site, and what each lab is marked against."""

import json
import threading
from contextlib import closing
from pathlib import Path

from grader.errors import UserError
from grader.files import sha256
from grader.marking.policy.scheme import Scheme, scheme_of, with_draw
from grader.marking.running.jobs import Sandboxes
from grader.publish.verify_solution import build_course
from grader.server.limits import not_found

_RESERVED = ("api", "staff")


class Labs:
    def __init__(self, folder: Path, site: Path) -> None:
        self.site = site
        self.title = ""
        self.schemes: dict[str, Scheme] = {}
        self._folder = folder
        self._loading = threading.Lock()

    def load(self) -> None:
        """Read the course again. If its solutions do not pass, grading goes on as it was."""
        with self._loading, closing(Sandboxes()) as sandboxes:
            course = sandboxes.use(lambda box: build_course(self._folder, self.site, box, "./"))
            schemes = {lab.slug: with_draw(scheme_of(lab), sandboxes) for lab in course.labs}
            for slug, scheme in schemes.items():
                if slug.lower() in _RESERVED:
                    raise UserError(f"the server needs the name {slug}. Rename that lab's folder.")
                if scheme.problem:
                    raise UserError(f"{slug}: {scheme.problem}")
            self.title, self.schemes = course.title, schemes

    def __getitem__(self, slug: str) -> Scheme:
        if scheme := self.schemes.get(slug):
            return scheme
        raise not_found("lab")


def marking_hash(scheme: Scheme) -> str:
    """It changes when staff change how a lab is marked, and not with prose or an upgrade."""
    quiz = scheme.quiz and [
        scheme.quiz.pass_mark,
        [(q.id, q.answer) for q in scheme.quiz.questions],
    ]
    written = [(question.id, question.points) for question in scheme.written]
    return sha256(json.dumps([scheme.checks_sha256, quiz, written]).encode())[:16]
