// Shows the lines in which two programs differ.
import { diffComm } from "node-diff3";
import { codeBlock, el } from "./dom.ts";
import { t } from "./text.ts";

const CONTEXT = 2;

export function showDifference(before: string, after: string): HTMLElement {
  if (before === after) return el("p", { class: "muted" }, t("diff_same"));
  const block = codeBlock("diff");
  const add = (tag: "span" | "del" | "ins", sign: string, lines: string[] = []) =>
    lines.forEach((line) => block.append(el(tag, {}, `${sign} ${line}\n`)));
  for (const { common = [], buffer1, buffer2 } of diffComm(before.split("\n"), after.split("\n"))) {
    const hidden = common.length - 2 * CONTEXT;
    add("span", " ", hidden > 1 ? common.toSpliced(CONTEXT, hidden, "⋯") : common);
    add("del", "−", buffer1);
    add("ins", "+", buffer2);
  }
  return el("div", {}, el("p", { class: "muted" }, t("diff_help")), block);
}
