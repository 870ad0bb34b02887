import contextlib
import json

from playwright.sync_api import expect

from tests.browser.firefox import firefox
from tests.browser.pages import ROOT, accessibility_faults, download
from tests.marking.samples import UNSORTED
from tests.server.browser.pages import ServicePage, open_dashboard
from tests.server.running import Server, until, with_answer

REACHING = """
import js
def attempt(name, action):
    try:
        print(name, "gave", str(action())[:2000])
    except Exception:
        print(name, "failed")
attempt("fetch", lambda: js.fetch("/staff/"))
attempt("request", lambda: js.XMLHttpRequest.new())
attempt("storage", lambda: js.JSON.stringify(js.localStorage))
attempt("cookie", lambda: js.document.cookie)
attempt("script", lambda: js.Function("return import('/staff/')")())
print("ended")
"""

# What a program could do if it got past the worker's walls, and even out into the page.
IN_THE_PAGE = """async (path) => {
  const source = `const r = new XMLHttpRequest(); r.open("GET", "${location.origin}${path}", false);
    r.send(); postMessage(r.status)`;
  const worker = new Worker(URL.createObjectURL(new Blob([source], {type: "text/javascript"})));
  const fromWorker = await new Promise((resolve) => worker.onmessage = ({data}) => resolve(data));
  const body = new URLSearchParams({released: "yes"});
  const changing = await fetch("/staff/labs/averages/release", {method: "POST", body});
  const tab = open(path);
  let read = "";
  while (!tab.closed && !read.includes("Sign out")) {
    await new Promise((resolve) => setTimeout(resolve, 100));
    try { read = tab.document.body.textContent } catch {}
  }
  return [fromWorker, (await fetch(path)).status, changing.status, read, document.cookie];
}"""


def test_a_learners_program_cannot_use_the_session_of_staff_who_run_it(server, staff, new_device):
    device, learner = new_device(service_workers="allow"), server.learner()
    dashboard = open_dashboard(device, server, staff)
    lab = ServicePage(device, f"{server.url}averages/", learner)
    lab.page.evaluate("navigator.serviceWorker.ready.then(() => true)")

    def dashboard_requests():
        return [each for each in server.events("request") if each["account"] == staff.login]

    before = dashboard_requests()
    output = lab.run(REACHING).inner_text()
    assert (output.count("failed"), "ended" in output) == (5, True), output
    assert dashboard_requests() == before

    assert lab.page.evaluate(IN_THE_PAGE, "/staff/labs/averages") == [403, 403, 403, "", ""]
    dashboard.goto(f"{server.url}staff/labs/averages/settings")  # still works beside the lab
    expect(dashboard.get_by_role("heading", name="Grades are withheld")).to_be_visible()


def test_knn_from_the_learners_page_to_the_released_grade(knn, new_device, tmp_path):
    with Server(ROOT / "labs" / "knn-cv", tmp_path / "data", "--jobs", 1) as server:
        learner = server.learner("Student A")
        lab = ServicePage(new_device(), f"{server.url}knn-cv/", learner)
        outcomes = lab.check(knn.solution)
        lab.hand_in()
        expect(lab.attempts.locator("summary")).to_contain_text("10 / 10")
        [verdict] = learner.history("knn-cv")["submissions"]
        assert {check["id"]: check["outcome"] for check in verdict["checks"]} == outcomes
        expect(lab.panel.get_by_role("status")).to_contain_text(verdict["id"])
        lab.attempts.locator("summary").click()
        expect(lab.attempts).to_contain_text(verdict["sha256"])
        assert "Your method" in lab.download(lab.button("Download feedback").click).read_text()

        page = open_dashboard(new_device(), server, server.staff())
        page.get_by_role("link", name=knn.title, exact=True).click()
        assert accessibility_faults(page) == []
        page.get_by_role("link", name=learner.student).click()
        expect(page.locator(".picture")).to_be_visible()
        expect(page.locator("ol.code")).to_contain_text("final_test_acc")
        expect(page.locator(".output")).to_contain_text("0.97")
        page.get_by_label("Item").select_option("test_best_k")
        page.get_by_label("Set to").fill("0.5")
        page.get_by_label("Reason, for staff").fill("Agreed in class")
        page.get_by_role("button", name="Save override").click()
        expect(page.locator(".total")).to_contain_text("10.5 / 11")
        assert accessibility_faults(page) == []
        page.get_by_role("link", name=knn.title, exact=True).click()
        page.get_by_role("link", name="Settings").click()
        page.get_by_role("button", name="Release grades").click()
        page.get_by_role("link", name="Exports").click()
        results = download(page, page.get_by_role("link", name="results.json").click)
        assert json.loads(results.read_bytes())["submissions"][0]["score"] == 11
        sheet = f"Student,ID,SIS User ID,Section,KNN (1)\nA,1,{learner.student},A,\n".encode()
        file = {"name": "canvas.csv", "mimeType": "text/csv", "buffer": sheet}
        page.get_by_label("Gradebook").set_input_files(file)
        page.get_by_role("button", name="Fill it in").click()
        upload = download(page, page.get_by_role("link", name="Download the sheet").click)
        assert upload.read_text().endswith(",10.5\n")

        lab.page.reload()
        expect(lab.panel).to_contain_text("Your grade: 10.5 / 11")


def test_from_marking_by_keyboard_to_a_reply_to_a_regrade_request(server, staff, new_device):
    learners = [server.learner(sections=("Keys",)) for _ in range(2)]
    by_receipt = {each.graded(with_answer(UNSORTED, "Skew."))["id"]: each for each in learners}
    first, second = (by_receipt[receipt] for receipt in sorted(by_receipt))
    page = open_dashboard(new_device(), server, server.staff(["Keys"]))
    page.goto(f"{server.url}staff/labs/averages/answers")
    page.get_by_role("button", name="Mark this question").click()
    page.get_by_text("Add an item to the rubric").click()
    page.get_by_label("Its points").fill("1.5")
    page.get_by_label("Its text").fill("Names skew")
    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog"):
        page.get_by_role("link", name="Audit trail").click(no_wait_after=True)

    def press(key, heading):
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(page.get_by_role("heading", name=heading)).to_be_visible()

    page.get_by_label("Its text").focus()
    press("Enter", "Marked: 1.5 / 2")
    press("Enter", second.student)
    for key in ("1", "Tab", *"-0.5", "Tab", "Tab", "1"):  # the last is part of the comment
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_have_text("This gives 1 / 2")
    assert accessibility_faults(page) == []
    press("Shift+Enter", first.student)
    staff.do("/release", released="yes")

    lab = ServicePage(new_device(), f"{server.url}averages/", second)
    expect(lab.panel).to_contain_text("Your grade: 3 / 8")
    lab.panel.get_by_text("Ask for a regrade").click()
    lab.panel.get_by_label("What should").select_option(label="When would you report the median?")
    lab.panel.get_by_label("Why do you").fill("I gave <an> example.")
    lab.page.reload()
    expect(lab.panel.get_by_label("Why do you")).to_have_value("I gave <an> example.")
    expect(lab.panel.get_by_label("What should")).to_have_value("answer when")
    assert accessibility_faults(lab.page) == []
    lab.button("Send request").click()
    expect(lab.panel).to_contain_text("Waiting for a reply")
    page.goto(f"{server.url}staff/labs/averages/todo")
    page.get_by_role("link", name=second.student).click()
    page.get_by_label("Reply to the student").fill("So you did.")
    page.get_by_label("Adjustment").fill("0.5")
    page.get_by_role("button", name="Save reply").click()
    expect(page.locator(".total")).to_contain_text("4 / 8")
    lab.page.reload()
    expect(lab.panel).to_contain_text("Reply: So you did.")


def test_firefox_hands_in_and_opens_the_dashboard_beside_the_offline_copy(server, staff, tmp_path):
    learner = server.learner()
    with firefox(tmp_path) as page:
        page.open(f"{server.url}averages/#token={learner.token}")
        evaluate = page.evaluate

        def wait_for(words):
            def is_shown():
                with contextlib.suppress(AssertionError):  # while one page gives way to the next
                    return words in evaluate("document.body.textContent")

            until(is_shown)

        wait_for(f"Signed in as {learner.student}")
        evaluate("document.getElementById('send-hand-in').click()")
        wait_for("0 / 5")
        evaluate("navigator.serviceWorker.ready.then(() => { location = '/staff/' })")
        wait_for("Staff token")
        evaluate(f"document.forms[0].token.value = '{staff.token}'; document.forms[0].submit()")
        wait_for(f"Sign out {staff.login}")
