"""A helper file is edited, run, checked, saved and handed in with the program."""

from playwright.sync_api import expect

from grader.core.protocol.program import split_files
from grader.course.load import load_lab
from grader.marking.policy.pick_file import read_file
from grader.marking.policy.scheme import scheme_of
from tests.browser.pages import LabPage, accessibility_faults
from tests.marking.helper_lab import FILES, MAIN, SECRET, UTILS, write_helper_lab


def test_a_helper_file_from_the_starter_to_the_hand_in(publish, host, new_device, tmp_path):
    folder = write_helper_lab(tmp_path)
    url = f"{publish(folder, 'helpers')}middle/"
    published = [
        *(host.folder / "helpers").glob("assets/*"),
        *host.folder.glob("helpers/**/*.html"),
    ]
    assert [path for path in published if SECRET.encode() in path.read_bytes()] == []
    lab = LabPage(new_device().new_page(), url)
    editor = lab.page.get_by_role("textbox", name="utils.py")

    def write_helper(text):
        editor.focus()
        lab.page.keyboard.press("ControlOrMeta+A")
        lab.page.keyboard.insert_text(text)

    lab.button("utils.py").click()
    expect(editor).to_contain_text("Your code here")
    write_helper("def middle(values):\n    return values[9]\n")
    lab.button("utils.py").click()
    lab.run(f"{MAIN}# %%\nprint('got', typical)").page.locator(".traceback").first.wait_for()
    lab.output.get_by_role("button", name="utils.py, line 2").click()
    expect(editor).to_be_focused()
    expect(lab.page.locator("#helpers .cm-error-line")).to_contain_text("values[9]")
    assert accessibility_faults(lab.page) == []

    write_helper(UTILS)
    expect(lab.cells.first).to_contain_text("A helper file has changed")
    lab.editor.focus()
    lab.page.keyboard.press("ControlOrMeta+End")
    lab.page.keyboard.press("Control+Enter")
    expect(lab.output.last).to_contain_text("got 4")
    assert set(lab.check().values()) == {"passed"}
    lab.button("Reset this file").click()
    expect(lab.page.locator("#stale")).to_be_visible()
    assert lab.check()["test_middle"] == "failed"
    lab.button("Undo").click()

    scheme, other = scheme_of(load_lab(folder)), LabPage(new_device().new_page(), url)
    for item in ("download-notebook", "download-script"):
        file = lab.download(lambda item=item: lab.menu(item))
        work = read_file(file.name, file.read_bytes(), scheme).work
        code, helpers = split_files(work.code)
        assert code.startswith(MAIN) and helpers["utils.py"].startswith(UTILS)
        other.upload(file.name, file.read_bytes())
        expect(other.notices).to_contain_text(f"{file.name} is now in the editor")
        assert other.code == lab.code
        other.upload("utils (1).py", b"replaced = 1")
        expect(other.notices).to_contain_text("utils (1).py is now in the editor")
        assert "replaced" in split_files(other.code)[1]["utils.py"]

    write_helper_lab(tmp_path, {"utils.py": f'"""Added."""\n\n\n{FILES["utils.py"]}'})
    publish(folder, "helpers")
    lab.page.reload()
    expect(lab.notices).to_contain_text("Your instructor has updated utils.py")
    lab.button("Compare").click()
    lab.button("Take the update").click()
    assert split_files(lab.code)[1] == {"utils.py": f'"""Added."""\n\n\n{UTILS}'}
