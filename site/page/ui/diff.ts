// Line-by-line differences between programs.
import { diff } from "@codemirror/merge";
import { codeBlock, el } from "./dom.ts";
import { t } from "./text.ts";

interface Edit {
  from: number;
  to: number;
  lines: string[];
}

const CONTEXT = 2;

function edits(before: string[], after: string[]): Edit[] {
  // `diff` compares characters, so each distinct line is spelt as one.
  const symbols = new Map<string, string>();
  const spell = (lines: string[]) =>
    lines.map((line) => {
      const index = symbols.size < 0xd800 ? symbols.size : symbols.size + 0x800;
      if (!symbols.has(line)) symbols.set(line, String.fromCharCode(index));
      return symbols.get(line);
    }).join("");
  return diff(spell(before), spell(after), { timeout: 1000 })
    .map(({ fromA, toA, fromB, toB }) => ({
      from: fromA,
      to: toA,
      lines: after.slice(fromB, toB),
    }));
}

/** Both sets of changes to `base`, or null if they touch the same lines. */
export function merge(base: string, mine: string, theirs: string): string | null {
  const lines = base.split("\n");
  const both = [mine, theirs].flatMap((text) => edits(lines, text.split("\n")));
  const distinct = [...new Map(both.map((edit) => [JSON.stringify(edit), edit])).values()];
  let later: Edit | undefined;
  for (const edit of distinct.sort((a, b) => b.from - a.from)) {
    if (later && (edit.to > later.from || edit.from === later.from)) return null;
    lines.splice(edit.from, edit.to - edit.from, ...edit.lines);
    later = edit;
  }
  return lines.join("\n");
}

export function showDifference(before: string, after: string): HTMLElement {
  if (before === after) return el("p", { class: "muted" }, t("diff_same"));
  const lines = before.split("\n");
  const block = codeBlock("diff");
  const add = (tag: "span" | "del" | "ins", sign: string, texts: string[]) =>
    texts.forEach((text) => block.append(el(tag, {}, `${sign} ${text}\n`)));
  let position = 0;
  const addUnchanged = (end: number) => {
    const same = lines.slice(position, end);
    if (same.length > 2 * CONTEXT + 1) same.splice(CONTEXT, same.length - 2 * CONTEXT, "⋯");
    add("span", " ", same);
  };
  for (const edit of edits(lines, after.split("\n"))) {
    addUnchanged(edit.from);
    add("del", "−", lines.slice(edit.from, edit.to));
    add("ins", "+", edit.lines);
    position = edit.to;
  }
  addUnchanged(lines.length);
  return el("div", {}, el("p", { class: "muted" }, t("diff_help")), block);
}
