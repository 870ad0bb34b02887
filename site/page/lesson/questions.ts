// The quiz and the written answers. The grader marks the quiz again from the hand-in.
import type { WorkStore } from "../storage/store.ts";
import { all, byId, icon, onClick, setChildren } from "../ui/dom.ts";
import { t } from "../ui/text.ts";

const quizQuestions = all("[data-question]");
const writtenFields = all<HTMLTextAreaElement>("[data-written]");

export function unansweredReminder({ work }: WorkStore): string {
  const count = writtenFields.filter(({ value }) => !value.trim()).length +
    quizQuestions.filter(({ dataset }) => !Object.hasOwn(work.quiz, dataset.question!)).length;
  return count ? t("hand_in_unanswered", { count }) : "";
}

export function setUpWrittenAnswers(store: WorkStore): void {
  for (const field of writtenFields) {
    const id = field.dataset.written!;
    const save = () => store.update({ answers: { ...store.work.answers, [id]: field.value } });
    // The learner may have started typing before this script arrived.
    if (field.value && !store.work.answers[id]) save();
    field.addEventListener("input", save);
    store.subscribe(({ answers }) => {
      const text = answers[id] ?? "";
      if (field.value !== text) field.value = text;
    });
  }
}

export function setUpQuiz(store: WorkStore): void {
  if (!quizQuestions.length) return;
  const needed = Number(byId("quiz").dataset.passMark);
  const chosen = ({ dataset }: HTMLElement) => store.work.quiz[dataset.question!];
  const isRight = (question: HTMLElement) => chosen(question) === Number(question.dataset.answer);
  const countRight = () => quizQuestions.filter(isRight).length;

  for (const question of quizQuestions) {
    question.addEventListener("change", ({ target }) => {
      const choice = { [question.dataset.question!]: Number((target as HTMLInputElement).value) };
      store.update({ quiz: { ...store.work.quiz, ...choice }, quizMarked: false });
    });
  }
  onClick("mark-quiz", () => {
    store.update({ quizMarked: true, quizPassed: store.work.quizPassed || countRight() >= needed });
  });

  function showQuestion(question: HTMLElement, marked: boolean): void {
    const choice = chosen(question);
    all<HTMLInputElement>("input", question).forEach((box, index) =>
      box.checked = index === choice
    );
    const [verdict, symbol, text] = choice === undefined
      ? ["blank", "dash", t("quiz_blank")]
      : isRight(question)
      ? ["right", "tick", t("quiz_right")]
      : ["wrong", "cross", t("quiz_wrong")];
    question.dataset.verdict = marked ? verdict : "";
    question.querySelector<HTMLElement>(".quiz-feedback")!.hidden = !marked;
    setChildren(question.querySelector(".quiz-verdict")!, icon(symbol), text);
  }

  let shown = "";
  store.subscribe(({ quiz, quizMarked }) => {
    const state = JSON.stringify([quiz, quizMarked]);
    if (state === shown) return;
    shown = state;
    for (const question of quizQuestions) showQuestion(question, quizMarked);
    const counts = { right: countRight(), total: quizQuestions.length, needed };
    const score = counts.right >= needed ? t("quiz_pass", counts) : t("quiz_fail", counts);
    byId("quiz-score").textContent = quizMarked ? score : "";
  });
}
