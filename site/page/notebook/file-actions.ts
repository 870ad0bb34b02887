// The File menu's downloads, upload and reset, and downloading the hand-in.
import { lab } from "../ui/page-data.ts";
import { download, pickText } from "../ui/files.ts";
import { byId, onClick, setChildren } from "../ui/dom.ts";
import { replaceCode } from "./draft.ts";
import type { Editor } from "../ui/editor.ts";
import { buildNotebook, readUpload } from "./ipynb.ts";
import { countUnanswered } from "../lesson/questions.ts";
import type { WorkStore } from "../storage/store.ts";
import { rich, t } from "../ui/text.ts";
import { mergeAnswers } from "../storage/work.ts";

export function setUpFileMenu(store: WorkStore, editor: Editor, notebook: () => string): void {
  onClick("download-script", () => download(`${lab.slug}.py`, editor.code));
  onClick("download-notebook", () => download(`${lab.slug}.ipynb`, notebook()));
  onClick("reset", () => replaceCode(store, lab.starter, t("reset_done"), lab.starter));
  onClick("upload", () =>
    pickText((name, text) => {
      const upload = readUpload(name, text);
      if (upload.lab && upload.lab !== lab.slug) {
        const warning = rich("upload_other_lab", { name, lab: upload.lab });
        return replaceCode(store, upload.work.code, warning);
      }
      // Undo restores only the code, so the file must not overwrite quiz answers given here.
      const answers = mergeAnswers(store.work.answers, upload.work.answers);
      const quiz = { ...upload.work.quiz, ...store.work.quiz };
      store.update({ answers, quiz, student: store.work.student || upload.work.student });
      replaceCode(store, upload.work.code, rich("upload_done", { name }));
    }));
}

export function setUpHandInDownload(store: WorkStore, notebook: () => string): void {
  const field = byId<HTMLInputElement>("student");
  const state = byId("hand-in-state");
  field.addEventListener("input", () => {
    field.removeAttribute("aria-invalid");
    state.replaceChildren();
    store.update({ student: field.value });
  });
  store.subscribe(({ student }) => field.value !== student && (field.value = student));

  onClick("download-hand-in", () => {
    const student = field.value.trim();
    if (!student) {
      field.setAttribute("aria-invalid", "true");
      state.textContent = t("student_missing");
      return field.focus();
    }
    // Outside an LMS's download, the grader identifies the student by the file's name.
    const name = `${student.replace(/[^\p{L}\p{M}\p{N}_@.-]+/gu, "-").slice(0, 60)}.ipynb`;
    download(name, notebook());
    const count = countUnanswered(store);
    const reminder = count > 0 && ` ${t("hand_in_unanswered", { count })}`;
    setChildren(state, rich("hand_in_done", { name }), reminder);
  });
}

export function handInOf(store: WorkStore, editor: Editor): string {
  return buildNotebook({ ...store.work, code: editor.code });
}
