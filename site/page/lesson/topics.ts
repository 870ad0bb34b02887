import { all, el, words } from "../ui/dom.ts";
import { rich, t } from "../ui/text.ts";

/** A link to the lesson's section on the first topic that has one, or else to the task. */
export function lessonLink(...topics: string[]): HTMLElement {
  const sections = all("[data-topics]:has(h2)");
  const [section] = topics.flatMap((topic) =>
    sections.filter(({ dataset }) => words(dataset.topics).includes(topic))
  );
  if (!section) return el("a", { href: "#task" }, t("tutor_task"));
  const { lang, textContent } = section.querySelector("h2")!;
  const link = el("a", { href: `#${section.id}` }, el("bdi", { lang }, textContent));
  return rich("tutor_lesson", { section: link });
}
