// After right-to-left text, a browser would show -1.5 as 1.5- and [1, 2] as [2, 1].
import { el } from "../ui/dom.ts";
import { RIGHT_TO_LEFT } from "../ui/right-to-left.ts";

const VALUES = /(\[[ -~]*\]|\([ -~]*\)|(?<!\w)[-+]?\d(?:[\d.:/e+-]*\d)?%?)/;

/** Makes the numbers and lists in a block of plain text read from left to right. */
export function orderNumbers(block: HTMLElement): HTMLElement {
  const text = block.textContent ?? "";
  if (!RIGHT_TO_LEFT.test(text)) return block;
  const ordered = document.createDocumentFragment();
  for (const line of text.split(/(?<=\n)/)) {
    const parts = RIGHT_TO_LEFT.test(line) ? line.split(VALUES) : [line];
    for (const [at, part] of parts.entries()) {
      ordered.append(at % 2 ? el("bdi", { dir: "ltr" }, part) : part);
    }
  }
  block.replaceChildren(ordered);
  return block;
}
