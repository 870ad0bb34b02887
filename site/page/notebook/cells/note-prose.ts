// Shows text cells as prose. The Markdown's own signs show only in the cell that is being edited.
import { type EditorState, type Range, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import { el } from "../../ui/dom.ts";
import { formula, markdown } from "../../ui/markdown.ts";
import { type Cell, cellAt, cellField, cellsOf } from "./cell-field.ts";
import { bodyStart, uncommented } from "./cells.ts";
import { type Markup, markupOf } from "./note-markup.ts";
import { Widget } from "./widget.ts";

const hidden = Decoration.replace({});
const faint = Decoration.mark({ class: "cm-note-sign" });
const monospaced = Decoration.mark({ class: "cm-note-table" });
const symbol = (text: string, attributes = {}) =>
  Decoration.replace({ widget: new Widget(text, () => el("span", attributes, text)) });
const STAND_INS = {
  sign: hidden,
  bullet: symbol("•"),
  box: symbol("☐"),
  ticked: symbol("☑"),
  rule: symbol("", { class: "cm-note-rule" }),
};

function decorationFor(markup: Markup, isEdited: boolean): Decoration {
  if ("name" in markup) return Decoration.mark({ tagName: markup.name });
  if (isEdited) return markup.kind === "table" ? monospaced : faint;
  if (!("source" in markup)) return STAND_INS[markup.kind];
  const widget = new Widget(markup.source, (view) => {
    const box = (markup.kind === "table" ? markdown : formula)(markup.source);
    // A formula may be drawn later, once its renderer has loaded.
    const observer = new MutationObserver(() => view.requestMeasure());
    observer.observe(box, { childList: true, subtree: true });
    return box;
  });
  return Decoration.replace({ widget });
}

/** Offsets count from the start of the cell's body. */
function decorate(body: string, isEdited: boolean): Range<Decoration>[] {
  let start = 0, textStart = 0;
  const lines = body.split("\n").map((line) => {
    const { length } = uncommented(line);
    const found = { start, textStart, prefix: line.length - length, classes: new Set(["cm-note"]) };
    start += line.length + 1;
    textStart += length + 1;
    return found;
  });
  const lineAt = (offset: number) => lines.findLastIndex(({ textStart }) => textStart <= offset);
  const inBody = (offset: number) => {
    const { start, prefix, textStart } = lines[lineAt(offset)]!;
    return start + prefix + offset - textStart;
  };
  const ranges: Range<Decoration>[] = [];
  for (const markup of markupOf(uncommented(body))) {
    const { from, to } = markup;
    if (markup.kind === "lines") {
      const own = lines.slice(lineAt(from), lineAt(to) + 1);
      for (const { classes } of own) classes.add(`cm-note-${markup.name}`);
    } else ranges.push(decorationFor(markup, isEdited).range(inBody(from), inBody(to)));
  }
  for (const { start, prefix, classes } of lines) {
    const attributes = { class: [...classes].join(" "), dir: "auto" };
    ranges.push(Decoration.line({ attributes }).range(start));
    if (prefix) ranges.push((isEdited ? faint : hidden).range(start, start + prefix));
  }
  return ranges;
}

const setFocus = StateEffect.define<boolean>();

export function noteProse(view: EditorView) {
  const hasFocus = StateField.define({
    create: () => view.hasFocus,
    update: (had, { effects }) => effects.find((each) => each.is(setFocus))?.value ?? had,
  });
  const editedIn = (state: EditorState) => {
    const { id, isText } = cellAt(state);
    return state.field(hasFocus) && isText && id;
  };
  // A note changes its height as it opens or closes. During a click, that would move the target.
  let isPressed = false;
  const editedCell = StateField.define({
    create: editedIn,
    update: (id, { state }) => isPressed ? id : editedIn(state),
  });
  const release = () => {
    isPressed = false;
    setTimeout(() => view.state.field(editedCell) !== editedIn(view.state) && view.dispatch({}));
  };
  addEventListener("pointerdown", ({ button }) => isPressed = button === 0, true);
  for (const type of ["pointerup", "pointercancel", "contextmenu", "keydown"]) {
    addEventListener(type, release, true);
  }
  // A keystroke parses only the note that it changes.
  let known = new Map<string, Range<Decoration>[]>();
  const prose = EditorView.decorations.compute([cellField, editedCell], (state) => {
    const edited = state.field(editedCell), earlier = known;
    known = new Map();
    const rangesOf = (cell: Cell) => {
      if (!cell.isText || cell.to === cell.from + cell.mark.length) return [];
      const key = `${cell.id === edited} ${cell.body}`, start = bodyStart(cell);
      known.set(key, earlier.get(key) ?? decorate(cell.body, cell.id === edited));
      return known.get(key)!.map(({ from, to, value }) => value.range(start + from, start + to));
    };
    return Decoration.set(cellsOf(state).flatMap(rangesOf), true);
  });
  const followFocus = EditorView.focusChangeEffect.of((_, has) => setFocus.of(has));
  return [hasFocus, editedCell, prose, followFocus];
}
