// A Python editor. Highlighting (`syntax.ts`) and completion join it once they have loaded.
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { indentUnit } from "@codemirror/language";
import { EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { StyleModule } from "style-mod";
import { quotesApart } from "./right-to-left.ts";
import { t } from "./text.ts";

// CodeMirror gives a document a <style> element, which our Content-Security-Policy forbids. A root
// without a head gets an adopted style sheet instead.
const headless = {
  ownerDocument: document,
  get adoptedStyleSheets() {
    return document.adoptedStyleSheets;
  },
  set adoptedStyleSheets(sheets) {
    document.adoptedStyleSheets = sheets;
  },
} as unknown as ShadowRoot;
const mount = StyleModule.mount;
StyleModule.mount = (_root, modules) => mount(headless, modules);

// When Chromium replaces a selection itself it adds inline styles, which the policy forbids too.
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || !data || getSelection()?.isCollapsed) return false;
    // CodeMirror may not yet have seen a selection made an instant ago.
    document.dispatchEvent(new Event("selectionchange"));
    const { state } = view;
    const { from, to } = state.selection.main;
    // Only a keystroke may re-indent its line.
    const userEvent = data.length === 1 ? "input.type" : "input";
    const insert = () =>
      state.update(state.replaceSelection(data), { userEvent, scrollIntoView: true });
    const handlers = state.facet(EditorView.inputHandler);
    if (!handlers.some((handle) => handle(view, from, to, data, insert))) view.dispatch(insert());
    return true;
  },
});

const markLine = StateEffect.define<number | null>();
const markedLine = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { changes, effects, state, startState }) {
    const effect = effects.find((each) => each.is(markLine));
    if (effect) {
      if (!effect.value || effect.value > state.doc.lines) return Decoration.none;
      const { from } = state.doc.line(effect.value);
      return Decoration.set(Decoration.line({ class: "cm-error-line" }).range(from));
    }
    if (!marks.size) return marks;
    const { from, to } = startState.doc.lineAt(marks.iter().from);
    return changes.touchesRange(from, to) ? Decoration.none : marks.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

// Tab indents only once the learner has typed or clicked here, and Escape undoes that. So someone
// who is tabbing through the page passes straight on.
const UNTIL_A_KEY_IS_PRESSED = 1e9;
const noTabTrap = EditorView.domEventObservers({
  focus: (_, view) => view.setTabFocusMode(UNTIL_A_KEY_IS_PRESSED),
  click: (_, view) => view.setTabFocusMode(false),
  keyup({ key }, view) {
    if (key === "Escape") view.setTabFocusMode(UNTIL_A_KEY_IS_PRESSED);
  },
});

export interface EditorOptions {
  parent: HTMLElement;
  label: string;
  code: string;
  /** Called for the learner's own edits, with the code before and how much of it was deleted. */
  onEdit(code: string, before: string, deleted: number): void;
  onRun(): void;
}

export class Editor {
  readonly view: EditorView;
  #setting = false;

  constructor({ parent, label, code, onEdit, onRun }: EditorOptions) {
    parent.replaceChildren();
    this.view = new EditorView({
      parent,
      doc: code,
      extensions: [
        indentUnit.of("    "),
        history(),
        lineNumbers(),
        highlightActiveLine(),
        highlightSpecialChars({ addSpecialChars: /\u00a0/ }),
        EditorView.lineWrapping,
        markedLine,
        quotesApart,
        noTabTrap,
        typeOverSelection,
        keymap.of([
          ...["Mod-Enter", "Ctrl-Enter", "Shift-Enter"].map((key) => ({
            key,
            run: () => (onRun(), true),
          })),
          ...defaultKeymap,
          ...historyKeymap,
          indentWithTab,
        ]),
        EditorState.phrases.of({ Completions: t("completions") }),
        EditorView.contentAttributes.of({
          "aria-label": label,
          "aria-describedby": "editor-keys",
          tabindex: "0",
        }),
        EditorView.updateListener.of(({ docChanged, changes, state, startState }) => {
          if (!docChanged || this.#setting) return;
          let deleted = 0;
          changes.iterChangedRanges((from, to) => deleted += to - from);
          onEdit(state.doc.toString(), startState.doc.toString(), deleted);
        }),
      ],
    });
    // Without it the editor is plain, but works.
    import("./syntax.ts").then(({ syntax }) => this.extend(syntax), () => {});
  }

  get code(): string {
    return this.view.state.doc.toString();
  }

  set code(code: string) {
    const [old, text] = [this.code, this.view.state.toText(code).toString()];
    if (text === old) return;
    // Only what differs is replaced, so that the cursor and the other cells keep their places.
    let from = 0, kept = 0;
    while (from < old.length && old[from] === text[from]) from++;
    const most = Math.min(old.length, text.length) - from;
    while (kept < most && old.at(-1 - kept) === text.at(-1 - kept)) kept++;
    this.#setting = true;
    const insert = text.slice(from, text.length - kept);
    this.view.dispatch({ changes: { from, to: old.length - kept, insert } });
    this.#setting = false;
  }

  extend(extension: Extension): void {
    this.view.dispatch({ effects: StateEffect.appendConfig.of(extension) });
  }

  mark(line: number | null): void {
    this.view.dispatch({ effects: markLine.of(line) });
    if (line === null || line > this.view.state.doc.lines) return;
    // Only the editor scrolls: the learner may be reading elsewhere on the page.
    const { scrollDOM, state } = this.view;
    const { type, ...whole } = this.view.lineBlockAt(state.doc.line(line).from);
    // The line's block takes in a cell's head or foot.
    const { top, height } = Array.isArray(type) ? type.find((part) => !part.widget) : whole;
    const { scrollTop, clientHeight } = scrollDOM;
    if (top < scrollTop || top + height > scrollTop + clientHeight) {
      scrollDOM.scrollTop = top - clientHeight / 2;
    }
  }

  goTo(line: number): void {
    const { doc } = this.view.state;
    const { from, text } = doc.line(Math.max(1, Math.min(line, doc.lines)));
    const anchor = from + text.length - text.trimStart().length;
    this.view.focus();
    this.view.dispatch({
      selection: { anchor },
      effects: EditorView.scrollIntoView(anchor, { yMargin: 120 }),
    });
  }
}
