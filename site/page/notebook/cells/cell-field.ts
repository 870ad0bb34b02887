// The editor's cells. Each keeps its id, and so its output, through edits, moves and undo.
import { type ChangeDesc, type EditorState, StateField } from "@codemirror/state";
import { type CellText, hasCode, parseCells, sourceOf } from "./cells.ts";

export interface Cell extends CellText {
  id: number;
}

interface Cells {
  present: Cell[];
  /** Recently deleted, the latest first. */
  gone: Cell[];
}

const MAX_GONE = 100;
let lastId = 0;

/** A cell is the one that its first surviving character is in, or else one with its source or title. */
function identify(texts: CellText[], { present, gone }: Cells, changes?: ChangeDesc): Cells {
  const ids = new Map<CellText, number>();
  const taken = new Set<number>();
  const claim = (text: CellText | undefined, id: number) => {
    if (!text || ids.has(text) || taken.has(id)) return;
    ids.set(text, id);
    taken.add(id);
  };
  changes?.iterGaps((before, after, length) => {
    for (const { from, to, id } of present) {
      const first = Math.max(from, before);
      if (first >= Math.min(to, before + length)) continue;
      claim(texts.find((text) => text.to >= after + first - before), id);
    }
  });
  const lost = [...present, ...gone].filter(({ id }) => !taken.has(id));
  const match = (isSame: (cell: Cell, text: CellText) => unknown) => {
    for (const text of texts.filter((text) => !ids.has(text))) {
      const twin = lost.find((cell) => !taken.has(cell.id) && isSame(cell, text));
      if (twin) claim(text, twin.id);
    }
  };
  match((cell, text) => sourceOf(cell) && sourceOf(cell) === sourceOf(text));
  match((cell, { mark }) => cell.mark === mark && /\w/.test(mark.replace("markdown", "")));
  // A cell with no code that is moved or converted is still the same one.
  match((cell, text) => present.includes(cell) && !hasCode(cell) && !hasCode(text));
  for (const text of texts.filter((text) => !ids.has(text))) claim(text, ++lastId);
  return {
    present: texts.map((text) => ({ ...text, id: ids.get(text)! })),
    gone: lost.filter(({ id }) => !taken.has(id)).slice(0, MAX_GONE),
  };
}

export const cellField = StateField.define<Cells>({
  create: ({ doc }) => identify(parseCells(doc.toString()), { present: [], gone: [] }),
  update: (cells, { docChanged, newDoc, changes }) =>
    docChanged ? identify(parseCells(newDoc.toString()), cells, changes) : cells,
});

export const cellsOf = (state: EditorState) => state.field(cellField).present;

export function cellAt(state: EditorState, position = state.selection.main.head): Cell {
  return cellsOf(state).find(({ to }) => position <= to)!;
}
