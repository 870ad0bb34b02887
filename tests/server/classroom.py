"""The server's routes in this process, with made-up verdicts in place of a sandbox."""

import socket
import threading

import uvicorn
from sqlalchemy import select

from grader.marking.policy.pick_file import read_upload
from grader.marking.policy.scheme import scheme_of
from grader.server.labs import Labs
from grader.server.queue import GradingQueue
from grader.server.regrade import Regrades
from grader.server.storage.database import Database
from grader.server.storage.models import Attempt
from grader.server.web.app import make_app
from grader.server.web.context import Service
from tests.marking.samples import RIGHT
from tests.server.running import Server, with_answer


class UnbuiltLabs(Labs):
    def _verified(self, lab, sandboxes):
        return scheme_of(lab)

    def build(self, edition):
        self.site.mkdir(exist_ok=True)


class Classroom(Server):
    def __init__(self, course, data, url=None):
        super().__init__(course, data)
        self.database = Database.open(data, url)
        self.labs = UnbuiltLabs(course, self.database)
        self.queue = GradingQueue(self.database, self.labs, None)
        self.regrades = Regrades(self.database, self.labs, self.queue, None)
        self.regrades.start_up()
        app = make_app(Service(self.database, self.labs, self.queue, self.regrades), [])
        self.web = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))

    def __enter__(self):
        listening = socket.create_server(("127.0.0.1", 0))
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{listening.getsockname()[1]}/"
        self.thread = threading.Thread(target=self.web.run, args=([listening],))
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.web.should_exit = True
        self.thread.join()
        self.database.engine.dispose()

    def client(self, **options):
        return super().client(verify=False, **options)  # plain HTTP, so load no certificates

    def hand_in(self, learner, answer="", *, code=RIGHT, name="lab.ipynb", content=None, **found):
        """`found` gives the outcome and the message of each check that does not pass."""
        scheme, content = self.labs["averages"], content or with_answer(code, answer)
        receipt = learner.hand_in(content, name)
        picked = read_upload(name, content.encode(), scheme)
        checks = [check.result("passed") for check in scheme.plan]
        for check in checks:
            if check["id"] in found:
                check["outcome"], check["message"] = found[check["id"]]
                check["points"], check["location"] = 0, {"file": "lab.py", "cell": None, "line": 1}
        report = {"status": "graded", "score": sum(each["points"] for each in checks)}
        report |= {"checks": checks, "detail": "", "error": None, "review": []}
        report |= {"picture": None, "output": []}
        with self.database.reading() as session:
            attempt_id = session.scalar(select(Attempt.id).filter_by(receipt=receipt))
        self.queue._record(attempt_id, scheme, picked, report if picked.work else None)
        return receipt
